package example;

import io.grpc.*;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.*;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import org.hotverbs.channel.Domain;
import org.hotverbs.grpc.HotverbsGrpc;

/** Both ways onto Hotverbs: the server by one call, and the client by -Dhotverbs.grpc.targets=127.0.0.1. */
public class Greeter {
  // protoc would write this and the marshaller; generated stubs work in the same way.
  static final MethodDescriptor<String, String> GREET = MethodDescriptor.newBuilder(new Text(), new Text())
      .setType(MethodDescriptor.MethodType.UNARY)
      .setFullMethodName("example.Greeter/Greet")
      .build();

  public static void main(String[] args) throws Exception {
    Server server = HotverbsGrpc.configure(NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0)))
        .addService(ServerServiceDefinition.builder("example.Greeter")
            .addMethod(GREET, ServerCalls.asyncUnaryCall((name, reply) -> {
              reply.onNext("hello over " + name);
              reply.onCompleted();
            }))
            .build())
        .build()
        .start();

    ManagedChannel client = ManagedChannelBuilder.forAddress("127.0.0.1", server.getPort()).usePlaintext().build();
    try {
      String answer = ClientCalls.blockingUnaryCall(client, GREET, CallOptions.DEFAULT, "gRPC");
      System.out.println(answer + ", with " + Domain.totals().open() + " Hotverbs channels open");
    } finally {
      client.shutdown();
      server.shutdown().awaitTermination();
    }
  }

  static class Text implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String text) {
      return new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public String parse(InputStream stream) {
      try {
        return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
