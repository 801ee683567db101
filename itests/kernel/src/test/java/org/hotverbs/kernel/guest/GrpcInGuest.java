package org.hotverbs.kernel.guest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.netty.channel.ChannelOption;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Domain;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.grpc.HotverbsGrpc;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Resource;
import org.hotverbs.netty.HotverbsChannelOption;
import org.hotverbs.rdma.QueuePair;
import org.junit.jupiter.api.Test;

/** One gRPC stream, with messages on their way, while its driver and then its device go. */
class GrpcInGuest {
  private static final List<String> DEVICES = List.of("spare", "rxe0");
  private static final int PATIENCE_MILLIS = 60_000;
  private static final int IN_FLIGHT = 4;

  /** Each end has one for packets and one for bulk. */
  private static final int QUEUE_PAIRS = 4;

  private static final MethodDescriptor<byte[], byte[]> ECHO =
      MethodDescriptor.newBuilder(new Bytes(), new Bytes())
          .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
          .setFullMethodName("lab/Echo")
          .build();

  private BlockingClientCall<byte[], byte[]> call;
  private int sent;
  private int received;

  @Test
  void aStreamOutlivesASwapAndADeletedDevice() throws Exception {
    try (SpareDevice spare = new SpareDevice()) {
      spare.plugIn();
      try (DeviceManager manager = Managers.with(new RxeDriver(), new VerbsDriver())) {
        Server server = serve(manager);
        ManagedChannel client = connect(manager, server.getPort());
        try {
          call =
              ClientCalls.blockingBidiStreamingCall(
                  client, ECHO, CallOptions.DEFAULT.withDeadlineAfter(3, TimeUnit.MINUTES));
          disturb(manager, spare);
        } finally {
          client.shutdownNow().awaitTermination(1, TimeUnit.MINUTES);
          server.shutdownNow().awaitTermination(1, TimeUnit.MINUTES);
        }
      }
    }
  }

  private void disturb(DeviceManager manager, SpareDevice spare) throws Exception {
    streamDuring(() -> {});
    assertEquals(Collections.nCopies(QUEUE_PAIRS, "spare"), devicesOfBothEnds(manager));
    assertEquals("rxe", manager.status("spare").driver());
    long failovers = Domain.totals().failovers();

    streamDuring(() -> manager.swap("spare", "verbs"));
    assertEquals("verbs", manager.status("spare").driver());
    assertEquals(Collections.nCopies(QUEUE_PAIRS, "spare"), devicesOfBothEnds(manager));
    assertEquals(failovers, Domain.totals().failovers());

    streamDuring(spare::unplug);
    // It is on TCP meanwhile. The call's deadline bounds this.
    while (Domain.channels().stream().filter(it -> "rxe0".equals(it.device())).count() < 2) {
      streamDuring(() -> {});
    }
    assertEquals(Collections.nCopies(QUEUE_PAIRS, "rxe0"), devicesOfBothEnds(manager));
    assertTrue(Domain.totals().failovers() > failovers);

    call.halfClose();
    while (received < sent) {
      assertArrayEquals(numbered(received++), call.read());
    }
    assertNull(call.read()); // It throws unless the status is OK.
  }

  /** Streams until the change is over, and until messages that were sent after it are back. */
  private void streamDuring(Runnable change) throws StatusException, InterruptedException {
    CompletableFuture<Void> changed = CompletableFuture.runAsync(change);
    for (int after = 0; after < 2 * IN_FLIGHT; after += changed.isDone() ? 1 : 0) {
      while (sent < received + IN_FLIGHT) {
        assertTrue(call.write(numbered(sent++)));
      }
      assertArrayEquals(numbered(received++), call.read());
    }
    changed.join();
  }

  private static byte[] numbered(int number) {
    int length = number % IN_FLIGHT == 0 ? 20_000 : 200;
    return ByteBuffer.allocate(length).putInt(0, number).putInt(length - 4, number).array();
  }

  private static List<String> devicesOfBothEnds(DeviceManager manager) {
    return manager.resources().stream()
        .filter(resource -> resource.state() == QueuePair.State.CONNECTED)
        .map(Resource::device)
        .toList();
  }

  private static Server serve(DeviceManager manager) throws IOException {
    return HotverbsGrpc.configure(
            NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0)))
        .withOption(HotverbsChannelOption.RDMA, manager)
        .withOption(HotverbsChannelOption.DEVICES, DEVICES)
        .withOption(HotverbsChannelOption.GREETING_TIMEOUT_MILLIS, PATIENCE_MILLIS)
        .addService(
            ServerServiceDefinition.builder("lab").addMethod(ECHO, GrpcInGuest::echo).build())
        .build()
        .start();
  }

  private static ManagedChannel connect(DeviceManager manager, int port) {
    return HotverbsGrpc.configure(NettyChannelBuilder.forAddress("127.0.0.1", port))
        .withOption(HotverbsChannelOption.RDMA, manager)
        .withOption(HotverbsChannelOption.DEVICES, DEVICES)
        .withOption(HotverbsChannelOption.GREETING_TIMEOUT_MILLIS, PATIENCE_MILLIS)
        .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, PATIENCE_MILLIS)
        .usePlaintext()
        .disableRetry()
        .build();
  }

  private static ServerCall.Listener<byte[]> echo(
      ServerCall<byte[], byte[]> call, Metadata unused) {
    call.sendHeaders(new Metadata());
    call.request(Integer.MAX_VALUE);
    return new ServerCall.Listener<>() {
      @Override
      public void onMessage(byte[] message) {
        call.sendMessage(message);
      }

      @Override
      public void onHalfClose() {
        call.close(Status.OK, new Metadata());
      }
    };
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
