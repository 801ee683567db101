package org.hotverbs.channel;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.CLOSED;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored")
class AbortAsyncTest extends Hosts {
  @Test
  void thePeerGetsWhatWasSentAndThenTheReason() throws Exception {
    connect(options());
    for (int i = 0; i < 20; i++) {
      client.send(message(i, 5000), SOON);
    }
    CompletableFuture<Void> aborted = client.abortAsync("enough", SOON);
    assertThrows(RdmaException.class, () -> client.trySend(message(0, 1)));
    aborted.get();
    assertEquals(Channel.State.CLOSED, client.state());
    for (int i = 0; i < 20; i++) {
      assertEquals(message(i, 5000), server.receive(SOON));
    }
    assertFails(QUEUE_FAILED, "enough", () -> server.receive(SOON));
  }

  @Test
  void theGraceBoundsTheWaitForAPeerThatTakesNothing() throws Exception {
    connect(options());
    List<CompletableFuture<Void>> sends =
        Stream.generate(() -> client.sendAsync(message(1, 8000), SOON)).limit(100).toList();
    client.abortAsync("enough", BRIEFLY).get(10, SECONDS);
    assertFails(CLOSED, "closed", sends.get(99)::get);
    await().until(() -> server.failure().orElse("").contains("enough"));
  }

  @Test
  void aCloseThatHasBegunStaysClean() throws Exception {
    connect(options());
    Stream.generate(() -> client.sendAsync(message(1, 8000), SOON)).limit(100).forEach(any -> {});
    client.closeAsync();
    CompletableFuture<Void> aborted = client.abortAsync("too late", BRIEFLY);
    for (int i = 0; i < 100; i++) {
      assertEquals(message(1, 8000), server.receive(SOON));
    }
    assertNull(server.receive(SOON));
    aborted.get();
  }
}
