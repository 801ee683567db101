package org.hotverbs.driver.soft.engine;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class StepLockTest {
  private final StepLock lock = new StepLock();
  private int count;

  @Test
  void oneThreadAtATimeHoldsIt() {
    int each = 100_000;
    List<CompletableFuture<Void>> threads = new ArrayList<>();
    for (boolean waits : List.of(true, true, false)) {
      threads.add(
          CompletableFuture.runAsync(() -> countUp(each, waits), task -> new Thread(task).start()));
    }
    threads.forEach(CompletableFuture::join);
    assertEquals(3 * each, count);
    assertFalse(lock.isHeld() || lock.isWanted());
  }

  private void countUp(int times, boolean waits) {
    for (int i = 0; i < times; i++) {
      if (waits) {
        lock.lock();
      }
      while (!waits && !lock.tryLock()) {
        Thread.onSpinWait();
      }
      count++;
      lock.unlock();
    }
  }

  @Test
  void aPollerGivesWayToAThreadThatWaits() {
    assertTrue(lock.tryLock());
    CompletableFuture<Void> waiter = CompletableFuture.runAsync(lock::lock);
    await().until(lock::isWanted);
    lock.unlock();
    assertFalse(lock.tryLock());
    waiter.join();
  }
}
