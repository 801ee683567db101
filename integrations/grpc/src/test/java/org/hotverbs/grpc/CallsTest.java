package org.hotverbs.grpc;

import static org.hotverbs.grpc.EchoService.BOTH_WAYS;
import static org.hotverbs.grpc.EchoService.DOWNLOAD;
import static org.hotverbs.grpc.EchoService.UNARY;
import static org.hotverbs.grpc.EchoService.UPLOAD;
import static org.hotverbs.grpc.EchoService.echo;
import static org.hotverbs.grpc.EchoService.message;
import static org.hotverbs.grpc.EchoService.patient;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayOutputStream;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Every kind of call, with both ends on Hotverbs. */
class CallsTest {
  private static final int CHUNK = 64 << 10;

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void unaryCallsOfAnySizeComeBackWhole() throws Exception {
    ManagedChannel client = rig.connect(EchoService.unary());
    for (int size : List.of(0, 1, 8191, 8192, 8193, CHUNK, (256 << 10) + 1, 3 << 20)) {
      assertArrayEquals(message(size, size), echo(client, message(size, size)));
    }
    Rig.assertConnectionsOnHotverbs(1);
  }

  @Test
  void callsThatShareAConnectionGetTheirOwnAnswers() throws Exception {
    ManagedChannel client = rig.connect(EchoService.unary());
    var answers =
        IntStream.range(0, 200)
            .mapToObj(
                i ->
                    ClientCalls.futureUnaryCall(
                        client.newCall(UNARY, patient()), message(i, 100 * i)))
            .toList();
    for (int i = 0; i < answers.size(); i++) {
      assertArrayEquals(message(i, 100 * i), answers.get(i).get());
    }
    Rig.assertConnectionsOnHotverbs(1);
  }

  @Test
  void aServersStreamComesInOrder() throws Exception {
    ManagedChannel client =
        rig.connect(
            download(
                reply -> {
                  IntStream.range(0, 300).forEach(i -> reply.onNext(message(i, 50 * i)));
                  reply.onCompleted();
                }));
    Iterator<byte[]> stream =
        ClientCalls.blockingServerStreamingCall(client, DOWNLOAD, patient(), new byte[0]);
    for (int i = 0; i < 300; i++) {
      assertArrayEquals(message(i, 50 * i), stream.next());
    }
    assertFalse(stream.hasNext());
  }

  @Test
  void aClientsStreamComesInOrder() throws Exception {
    ByteArrayOutputStream received = new ByteArrayOutputStream();
    ManagedChannel client =
        rig.connect(
            EchoService.of(
                UPLOAD,
                ServerCalls.asyncClientStreamingCall(
                    reply ->
                        new Listening(
                            received::writeBytes,
                            () -> {
                              reply.onNext(received.toByteArray());
                              reply.onCompleted();
                            }))));
    ByteArrayOutputStream sent = new ByteArrayOutputStream();
    BlockingClientCall<byte[], byte[]> call =
        ClientCalls.blockingClientStreamingCall(client, UPLOAD, patient());
    for (int i = 0; i < 300; i++) {
      sent.writeBytes(message(i, 50 * i));
      assertTrue(call.write(message(i, 50 * i)));
    }
    call.halfClose();
    assertArrayEquals(sent.toByteArray(), call.read());
  }

  @Test
  void aStreamInBothDirectionsAnswersEachMessageBeforeTheNext() throws Exception {
    ManagedChannel client =
        rig.connect(
            EchoService.of(
                BOTH_WAYS,
                ServerCalls.asyncBidiStreamingCall(
                    reply -> new Listening(reply::onNext, reply::onCompleted))));
    BlockingClientCall<byte[], byte[]> call =
        ClientCalls.blockingBidiStreamingCall(client, BOTH_WAYS, patient());
    for (int i = 0; i < 100; i++) {
      assertTrue(call.write(message(i, 300 * i)));
      assertArrayEquals(message(i, 300 * i), call.read());
    }
    call.halfClose();
    assertNull(call.read());
  }

  @Test
  void aDeadlineReachesTheServerAndEndsOnlyItsCall() throws Exception {
    CompletableFuture<Boolean> endedWithDeadline = new CompletableFuture<>();
    ManagedChannel client =
        rig.connect(
            EchoService.unary(),
            download(
                reply ->
                    Context.current()
                        .addListener(
                            call -> endedWithDeadline.complete(call.getDeadline() != null),
                            Runnable::run)));
    echo(client, new byte[1]); // Connecting must not use the time up.
    CallOptions hurried = CallOptions.DEFAULT.withDeadlineAfter(700, TimeUnit.MILLISECONDS);
    Iterator<byte[]> silence =
        ClientCalls.blockingServerStreamingCall(client, DOWNLOAD, hurried, new byte[0]);

    Status status = assertThrows(StatusRuntimeException.class, silence::hasNext).getStatus();
    assertEquals(Status.Code.DEADLINE_EXCEEDED, status.getCode());
    assertTrue(endedWithDeadline.get());
    assertArrayEquals(message(1, 9), echo(client, message(1, 9)));
  }

  @Test
  void cancellingStopsAServerThatStreamsWithoutEnd() throws Exception {
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    ManagedChannel client =
        rig.connect(
            EchoService.unary(),
            download(
                reply -> {
                  reply.setOnCancelHandler(() -> cancelled.complete(null));
                  sendWhileReady(reply, new AtomicInteger(), Integer.MAX_VALUE);
                }));
    BlockingClientCall<byte[], byte[]> call =
        ClientCalls.blockingV2ServerStreamingCall(client, DOWNLOAD, patient(), new byte[0]);
    assertArrayEquals(message(0, CHUNK), call.read());

    call.cancel("enough", null);
    cancelled.get(10, TimeUnit.SECONDS); // Well before the deadline would do the same.
    assertArrayEquals(message(1, 9), echo(client, message(1, 9)));
  }

  @Test
  void aReaderThatPausesHoldsBackItsOwnStreamAlone() throws Exception {
    int total = 400;
    AtomicInteger sent = new AtomicInteger();
    CompletableFuture<ServerCallStreamObserver<byte[]>> server = new CompletableFuture<>();
    ManagedChannel client =
        rig.open(
            HotverbsGrpc.configure(
                Rig.tcpClient(
                        rig.start(
                            HotverbsGrpc.configure(Rig.tcpServer(0)),
                            EchoService.unary(),
                            download(
                                reply -> {
                                  server.complete(reply);
                                  sendWhileReady(reply, sent, total);
                                })))
                    .flowControlWindow(16 * CHUNK)));
    Iterator<byte[]> stream =
        ClientCalls.blockingServerStreamingCall(client, DOWNLOAD, patient(), new byte[0]);
    Rig.soon().until(() -> sent.get() >= 16 && !server.join().isReady());

    // These pass through the same connection, and give the stream every chance to run on.
    for (int i = 0; i < 20; i++) {
      assertArrayEquals(message(i, CHUNK), echo(client, message(i, CHUNK)));
    }
    assertTrue(sent.get() <= 20, () -> sent + " messages left for a window of 16");

    for (int i = 0; i < total; i++) {
      assertArrayEquals(message(i, CHUNK), stream.next());
    }
    assertFalse(stream.hasNext());
  }

  private static ServerServiceDefinition download(
      Consumer<ServerCallStreamObserver<byte[]>> server) {
    return EchoService.of(
        DOWNLOAD,
        ServerCalls.asyncServerStreamingCall(
            (request, reply) -> server.accept((ServerCallStreamObserver<byte[]>) reply)));
  }

  private static void sendWhileReady(
      ServerCallStreamObserver<byte[]> reply, AtomicInteger sent, int total) {
    reply.setOnReadyHandler(
        () -> {
          while (reply.isReady() && sent.get() < total) {
            reply.onNext(message(sent.get(), CHUNK));
            if (sent.incrementAndGet() == total) {
              reply.onCompleted();
            }
          }
        });
  }

  private record Listening(Consumer<byte[]> each, Runnable end) implements StreamObserver<byte[]> {
    @Override
    public void onNext(byte[] message) {
      each.accept(message);
    }

    @Override
    public void onCompleted() {
      end.run();
    }

    @Override
    public void onError(Throwable failure) {
      // The client sees the same failure.
    }
  }
}
