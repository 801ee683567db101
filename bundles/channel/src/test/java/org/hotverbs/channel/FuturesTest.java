package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.CLOSED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FuturesTest extends Hosts {
  @ParameterizedTest
  @ValueSource(strings = {"timeout", "cancel", "complete"})
  void aSendThatEndsEarlyDoesNotHoldUpTheNext(String how) throws Exception {
    connect(options().creditBytes(16384));
    for (int i = 0; i < 3; i++) {
      client.send(message(i, 4092), SOON);
    }
    CompletableFuture<Void> tooLong =
        client.sendAsync(message(3, 8192), how.equals("timeout") ? BRIEFLY : SOON);
    CompletableFuture<Void> next = client.sendAsync(message(4, 16), Duration.ofDays(1));
    if (!how.equals("timeout")) {
      assertTrue(how.equals("cancel") ? tooLong.cancel(false) : tooLong.complete(null));
    }
    next.get();
    for (int i = 0; i < 3; i++) {
      server.receive(SOON);
    }
    assertEquals(message(4, 16), server.receive(SOON));
  }

  @Test
  void aReceiveThatEndsEarlyDoesNotHoldUpABlockingOne() throws Exception {
    connect(options());
    CompletableFuture<ByteBuffer> first = server.receiveAsync(SOON);
    CompletableFuture<Void> second =
        inBackground(() -> assertEquals(message(1, 5), server.receive(SOON)));
    assertTrue(first.cancel(false));
    client.send(message(1, 5), SOON);
    second.get();
  }

  @Test
  void futuresCompleteInOrderOnTheExecutor() throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(4, task -> new Thread(task, "given"));
    try {
      connect(options().executor(pool));
      List<String> seen = new CopyOnWriteArrayList<>();
      for (int i = 0; i < 200; i++) {
        var unused =
            server
                .receiveAsync(SOON)
                .thenAccept(got -> seen.add(Thread.currentThread().getName() + got.remaining()));
      }
      for (int i = 0; i < 200; i++) {
        client.send(message(i, i), SOON);
      }
      await().until(() -> seen.size() == 200);
      assertEquals(IntStream.range(0, 200).mapToObj(i -> "given" + i).toList(), seen);
    } finally {
      pool.shutdown();
    }
  }

  @Test
  void anExecutorThatRunsTasksAtOnceDoesNotGrowTheStack() throws Exception {
    connect(options().executor(Runnable::run).creditBytes(1 << 20));
    CompletableFuture<Void> done = new CompletableFuture<>();
    CompletableFuture<Void> started = client.receiveAsync(SOON).thenRun(() -> sendOn(50_000, done));
    server.send(message(0, 0), SOON);
    started.get();
    done.get();
  }

  @Test
  void aCallbackOnSuchAnExecutorMayWaitForTheDomainsOwnThreads() throws Exception {
    connect(options().executor(Runnable::run));
    for (int i = 0; i < 20; i++) {
      Window first = client.offer(ByteBuffer.allocateDirect(10));
      Window second = client.offer(ByteBuffer.allocateDirect(10));
      first.closeAsync().thenRun(second::close).get();
    }
    assertEquals(List.of(), regions(clientHost));
  }

  @Test
  void aChainOfSendsThatNeverWaitDoesNotGrowTheStack() throws Exception {
    connect(options().creditBytes(1 << 20));
    CompletableFuture<Void> done = new CompletableFuture<>();
    sendOn(50_000, done);
    done.get();
  }

  private void sendOn(int left, CompletableFuture<Void> done) {
    var unused =
        client
            .sendAsync(message(0, 0), SOON)
            .thenRun(left == 0 ? () -> done.complete(null) : () -> sendOn(left - 1, done))
            .whenComplete(
                (none, failure) ->
                    Optional.ofNullable(failure).ifPresent(done::completeExceptionally));
  }

  @Test
  void aMessageThatIsThereNeedsNoThreadAndAChainOfThemDoesNotGrowTheStack() throws Exception {
    connect(options().creditBytes(1 << 20));
    for (int i = 0; i < 50_000; i++) {
      client.send(message(i, 1), SOON);
    }
    client.flush(SOON);
    for (int i = 0; i < 1000; i++) {
      CompletableFuture<ByteBuffer> next = server.receiveAsync(SOON);
      assertTrue(next.isDone());
      assertEquals(message(i, 1), next.join());
    }
    CompletableFuture<Void> done = new CompletableFuture<>();
    receiveOn(49_000, done);
    done.get();
  }

  private void receiveOn(int left, CompletableFuture<Void> done) {
    var unused =
        server
            .receiveAsync(SOON)
            .thenRun(left == 1 ? () -> done.complete(null) : () -> receiveOn(left - 1, done))
            .whenComplete(
                (none, failure) ->
                    Optional.ofNullable(failure).ifPresent(done::completeExceptionally));
  }

  @ParameterizedTest
  @ValueSource(strings = {"message", "cancel", "expiry", "abort", "interrupt"})
  void aThreadThatWaitsForAFutureWakesAtEveryEnd(String end) throws Exception {
    connect(options());
    CompletableFuture<ByteBuffer> next =
        server.receiveAsync(end.equals("expiry") ? Duration.ofMillis(200) : Duration.ofDays(1));
    assertThrows(TimeoutException.class, () -> next.get(1, TimeUnit.MILLISECONDS));
    FutureTask<ByteBuffer> waiting = new FutureTask<>(next::get);
    Thread waiter = new Thread(waiting);
    waiter.start();
    await()
        .pollDelay(Duration.ZERO)
        .until(
            () -> waiting.isDone() || Arrays.toString(waiter.getStackTrace()).contains("Sleeper"));
    switch (end) {
      case "message" -> client.send(message(1, 5), SOON);
      case "cancel" -> next.cancel(false);
      case "abort" -> client.abort("enough");
      case "interrupt" -> waiter.interrupt();
      default -> {}
    }
    waiter.join();
    assertEquals(!end.equals("interrupt"), next.isDone());
    assertEquals(end.equals("message"), next.isDone() && !next.isCompletedExceptionally());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5, 100_000})
  void aFutureFillsTheCallersBuffer(int length) throws Exception {
    open(options(), options());
    connect();
    ByteBuffer into = ByteBuffer.allocateDirect(length + 3).position(3);
    CompletableFuture<Integer> received = server.receiveAsync(into, SOON);
    client.send(message(1, length), SOON);
    client.shutdownOutput();
    assertEquals(length, received.get());
    assertEquals(message(1, length), into.flip().position(3));
    assertEquals(Channel.END, server.receiveAsync(into, SOON).get());
  }

  @Test
  void aMessageThatDoesNotFitFailsItsFutureAndIsLeftForTheNext() throws Exception {
    open(options(), options());
    connect();
    CompletableFuture<Integer> tooShort = server.receiveAsync(ByteBuffer.allocate(4), SOON);
    CompletableFuture<Integer> readOnly =
        server.receiveAsync(ByteBuffer.allocate(5).asReadOnlyBuffer(), SOON);
    CompletableFuture<Integer> fits = server.receiveAsync(ByteBuffer.allocate(5), SOON);
    client.send(message(1, 5), SOON);
    assertEquals(5, fits.get());
    for (CompletableFuture<Integer> refused : List.of(tooShort, readOnly)) {
      assertInstanceOf(
          IllegalArgumentException.class,
          assertThrows(ExecutionException.class, refused::get).getCause());
    }
  }

  @Test
  void anExecutorThatRefusesLosesNoFuture() throws Exception {
    connect(
        options()
            .executor(
                task -> {
                  throw new RejectedExecutionException("shut down");
                }));
    try (Warnings warnings = new Warnings()) {
      CompletableFuture<ByteBuffer> waiting = server.receiveAsync(SOON);
      client.send(message(1, 5), SOON);
      assertEquals(message(1, 5), waiting.get());
      await()
          .until(() -> warnings.lines.stream().anyMatch(line -> line.contains("refused a task")));
    }
  }

  @Test
  void callbacksThatBlockHoldUpNoOtherChannel() throws Exception {
    open(options(), options());
    CountDownLatch all = new CountDownLatch(12);
    List<CompletableFuture<Void>> callbacks = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      connect();
      callbacks.add(server.receiveAsync(SOON).thenRun(() -> meet(all)));
      client.send(message(i, 5), SOON);
    }
    callbacks.forEach(CompletableFuture::join);
  }

  private static void meet(CountDownLatch all) {
    all.countDown();
    try {
      all.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void aFutureOfAClosedDomainStillCompletes() throws Exception {
    connect(options());
    CompletableFuture<ByteBuffer> before = server.receiveAsync(SOON);
    CountDownLatch closed = new CountDownLatch(2);
    CompletableFuture<Throwable> nested =
        before.handle(
            (none, failure) -> {
              meet(closed);
              return server.receiveAsync(SOON).handle((nothing, refusal) -> refusal).join();
            });
    servers.close();
    closed.countDown();
    assertTrue(nested.get().getMessage().contains("was closed"));
    assertFails(CLOSED, "was closed", before::get);
    assertFails(CLOSED, "was closed", () -> server.receiveAsync(SOON).get());
    server.closeAsync().get();
  }
}
