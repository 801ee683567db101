package org.hotverbs.transfer.internal;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Memory;
import org.hotverbs.transfer.internal.wire.Request;
import org.junit.jupiter.api.Test;

class LandingTest {
  @SuppressWarnings("unchecked")
  private static <T> T answering(Class<T> type, Object result) {
    return (T)
        Proxy.newProxyInstance(
            type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> result);
  }

  /** A device may write until the read has failed, which is later than the channel's abort. */
  @Test
  void theMemoryIsKeptFromTheNextSenderUntilEveryReadHasEnded() throws Exception {
    CompletableFuture<Void> read = new CompletableFuture<>();
    Landing landing = new Landing(answering(Channel.class, read), answering(Memory.class, null));
    landing.pull(Request.offering(Request.SLOTS - 1, 1, 0, new Request.Segment(1, 8, 0, 0), 8));
    Thread receiver = new Thread(landing::awaitReads);
    receiver.start();
    while (receiver.isAlive() && receiver.getState() != Thread.State.WAITING) {
      Thread.onSpinWait();
    }
    assertTrue(receiver.isAlive());
    read.completeExceptionally(new IllegalStateException("the channel was closed"));
    receiver.join();
  }
}
