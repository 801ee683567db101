package org.hotverbs.benchmarks.netty;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.channel.EventLoopGroup;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Unary calls of 64 bytes each way on one connection, which block and use gRPC's default executors.
 */
final class UnaryCalls {
  private static final Duration SLICE = Duration.ofSeconds(1);
  private static final MethodDescriptor<byte[], byte[]> ECHO =
      MethodDescriptor.newBuilder(new Bytes(), new Bytes())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("bench/Echo")
          .build();

  private final Transport transport;
  private final EventLoopGroup group;
  private final Map<InetSocketAddress, ManagedChannel> channels = new HashMap<>();

  UnaryCalls(Transport transport, EventLoopGroup group) {
    this.transport = transport;
    this.group = group;
  }

  /** Returns the port. */
  int serve(InetSocketAddress address) throws IOException {
    ServerServiceDefinition service =
        ServerServiceDefinition.builder("bench")
            .addMethod(
                ECHO,
                ServerCalls.asyncUnaryCall(
                    (request, reply) -> {
                      reply.onNext(request);
                      reply.onCompleted();
                    }))
            .build();
    NettyServerBuilder builder = transport.configure(NettyServerBuilder.forAddress(address), group);
    return builder.addService(service).build().start().getPort();
  }

  double blockingRate(InetSocketAddress server, int callers) {
    ManagedChannel channel = channels.computeIfAbsent(server, address -> builder(address).build());
    return Warmup.after(() -> rateInSlice(channel, callers));
  }

  private static double rateInSlice(ManagedChannel channel, int callers) {
    long start = System.nanoTime();
    long end = start + SLICE.toNanos();
    List<CompletableFuture<Long>> counts =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> callUntil(channel, end), caller -> new Thread(caller).start()))
            .limit(callers)
            .toList();
    long calls = counts.stream().mapToLong(CompletableFuture::join).sum();
    return calls * 1e9 / (System.nanoTime() - start);
  }

  private NettyChannelBuilder builder(InetSocketAddress server) {
    return transport.configure(NettyChannelBuilder.forAddress(server), group).usePlaintext();
  }

  private static long callUntil(ManagedChannel channel, long end) {
    byte[] request = new byte[64];
    long calls = 0;
    for (; System.nanoTime() - end < 0; calls++) {
      ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, request);
    }
    return calls;
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        // readAllBytes would allocate 8 KiB for each message.
        return stream.readNBytes(stream.available());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
