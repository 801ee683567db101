package org.hotverbs.manager.internal.handles;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The free entries of an overcommitted completion queue. Every outstanding request holds one, since
 * even an unsignalled request completes if it fails.
 */
final class CompletionCredits {
  private final AtomicInteger free;

  CompletionCredits(int capacity) {
    free = new AtomicInteger(capacity);
  }

  /** Takes up to {@code wanted} entries, and returns how many. */
  int book(int wanted) {
    while (true) {
      int seen = free.get();
      int taken = Math.min(seen, wanted);
      if (taken == 0 || free.compareAndSet(seen, seen - taken)) {
        return taken;
      }
    }
  }

  void release(int entries) {
    if (entries != 0) {
      free.addAndGet(entries);
    }
  }
}
