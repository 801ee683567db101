package org.hotverbs.driver.soft.engine;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The lock of a device's steps. The data path only tries it, for one compare-and-set, and gives way
 * to those who wait. They poll, since a step is short, and so letting go is a single store.
 */
final class StepLock {
  private static final int SPINS = 256;
  private static final long NAP_NANOS = 20_000;

  private final AtomicInteger held = new AtomicInteger();
  private final AtomicInteger waiting = new AtomicInteger();

  boolean tryLock() {
    return waiting.get() == 0 && take();
  }

  /** It never yields: a busy thread would get a whole time slice, in which no step could run. */
  void lock() {
    if (tryLock()) {
      return;
    }
    waiting.incrementAndGet();
    try {
      for (int round = 0; !take(); round++) {
        if (round < SPINS) {
          Thread.onSpinWait();
        } else {
          LockSupport.parkNanos(NAP_NANOS);
        }
      }
    } finally {
      waiting.decrementAndGet();
    }
  }

  /** Lets go. Later reads of the caller's may still pass this. */
  void unlock() {
    held.setRelease(0);
  }

  /** Lets go, before any later read of the caller's. */
  void unlockAndFence() {
    held.set(0);
  }

  boolean isHeld() {
    return held.get() != 0;
  }

  boolean isWanted() {
    return waiting.get() != 0;
  }

  private boolean take() {
    return held.get() == 0 && held.compareAndSet(0, 1);
  }
}
