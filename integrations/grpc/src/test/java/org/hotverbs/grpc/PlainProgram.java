package org.hotverbs.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import org.hotverbs.channel.Domain;

/** Calls itself through gRPC's generic builders. It names Hotverbs only to count the channels. */
@SuppressWarnings("SystemOut")
final class PlainProgram {
  private PlainProgram() {}

  public static void main(String[] arguments) throws Exception {
    Server server =
        Loopback.only(ServerBuilder.forPort(0)).addService(EchoService.unary()).build().start();
    ManagedChannel client =
        ManagedChannelBuilder.forAddress("127.0.0.1", server.getPort()).usePlaintext().build();
    String answer = new String(EchoService.echo(client, "hello".getBytes(UTF_8)), UTF_8);
    System.out.println("answer=" + answer + " channels=" + Domain.totals().open());
    client.shutdown();
    server.shutdown().awaitTermination();
  }
}
