package org.hotverbs.grpc;

import static org.hotverbs.grpc.EchoService.UNARY;
import static org.hotverbs.grpc.EchoService.echo;
import static org.hotverbs.grpc.EchoService.message;
import static org.hotverbs.grpc.EchoService.patient;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A server stops in the middle of a call, and another takes its port. */
class RestartTest {
  @RegisterExtension final Rig rig = new Rig();

  private final CompletableFuture<StreamObserver<byte[]>> unanswered = new CompletableFuture<>();
  private Server first;
  private int port;
  private ManagedChannel client;
  private Future<byte[]> call;

  @BeforeEach
  void startACall() throws Exception {
    first =
        rig.start(
            HotverbsGrpc.configure(Rig.tcpServer(0)),
            EchoService.of(
                UNARY, ServerCalls.asyncUnaryCall((request, reply) -> unanswered.complete(reply))));
    port = first.getPort();
    client = rig.open(HotverbsGrpc.configure(Rig.tcpClient(first)));
    call = ClientCalls.futureUnaryCall(client.newCall(UNARY, patient()), new byte[1]);
    unanswered.get(30, TimeUnit.SECONDS);
  }

  @Test
  void theOldServerFinishesItsCallWhileTheNewOneServes() throws Exception {
    first.shutdown();
    // As on TCP, shutdown() may return before the port is free.
    Rig.soon().ignoreException(IOException.class).until(() -> startAgain() != null);
    Rig.soon().until(() -> client.getState(false) != ConnectivityState.READY);
    assertArrayEquals(message(1, 9), echo(client, message(1, 9)));
    Rig.assertConnectionsOnHotverbs(2);

    unanswered.get().onNext(message(2, 100_000));
    unanswered.get().onCompleted();
    assertArrayEquals(message(2, 100_000), call.get());
    assertTrue(first.awaitTermination(30, TimeUnit.SECONDS));
    Rig.assertConnectionsOnHotverbs(1);
  }

  @Test
  void aCallFailsWithItsServerAndTheClientFindsTheNextOne() throws Exception {
    assertTrue(first.shutdownNow().awaitTermination(30, TimeUnit.SECONDS));
    Status status = Status.fromThrowable(assertThrows(ExecutionException.class, call::get));
    assertTrue(
        status.getCode() == Status.Code.UNAVAILABLE || status.getCode() == Status.Code.CANCELLED,
        status::toString);
    Rig.soon().until(() -> client.getState(true) == ConnectivityState.TRANSIENT_FAILURE);

    assertEquals(port, startAgain().getPort());
    client.resetConnectBackoff();
    assertArrayEquals(
        message(1, 9),
        ClientCalls.blockingUnaryCall(client, UNARY, patient().withWaitForReady(), message(1, 9)));
    Rig.assertConnectionsOnHotverbs(1);
  }

  private Server startAgain() throws IOException {
    return rig.start(HotverbsGrpc.configure(Rig.tcpServer(port)), EchoService.unary());
  }
}
