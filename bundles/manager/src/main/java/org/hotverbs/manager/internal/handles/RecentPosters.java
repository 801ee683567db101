package org.hotverbs.manager.internal.handles;

import java.util.Objects;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.jspecify.annotations.Nullable;

/**
 * The queues of a context that have taken a post since a region or an import was last closed. Only
 * they can be inside a post that names it, so a close need not look at thousands of idle queues.
 * The list is linked through its entries, since a post allocates nothing.
 */
final class RecentPosters {
  /** A queue's place in the list. A queue is one rather than has one, which saves a post a load. */
  static class Entry {
    final Gate gate;
    private volatile boolean listed;
    private @Nullable Entry previous;
    private @Nullable Entry next;

    Entry(Gate gate) {
      this.gate = gate;
    }

    final boolean isListed() {
      return listed;
    }
  }

  private @Nullable Entry first;
  private @Nullable Entry last;
  private int size;

  /** Lists a queue. A post does that inside its gate, before it checks that its memory is open. */
  synchronized void add(Entry entry) {
    if (entry.listed) {
      return;
    }
    entry.previous = last;
    entry.next = null;
    if (last == null) {
      first = entry;
    } else {
      last.next = entry;
    }
    last = entry;
    size++;
    entry.listed = true;
  }

  synchronized void remove(Entry entry) {
    if (!entry.listed) {
      return;
    }
    if (entry.previous == null) {
      first = entry.next;
    } else {
      entry.previous.next = entry.next;
    }
    if (entry.next == null) {
      last = entry.previous;
    } else {
      entry.next.previous = entry.previous;
    }
    entry.previous = null;
    entry.next = null;
    size--;
    entry.listed = false;
  }

  /**
   * Waits until no post can still be using something that has just been marked as closed. The
   * caller holds the control lock.
   */
  void awaitPostsInFlight() {
    // Queues that post meanwhile join at the end, and see the mark.
    for (int left = size(); left > 0; left--) {
      Entry oldest = takeOldest();
      boolean exited = false;
      try {
        exited = oldest.gate.awaitExit(Deadline.after(SessionGuard.STUCK));
      } finally {
        if (!exited) {
          add(oldest);
        }
      }
      if (!exited) {
        throw SessionGuard.stuck();
      }
    }
  }

  private synchronized int size() {
    return size;
  }

  private synchronized Entry takeOldest() {
    Entry oldest = Objects.requireNonNull(first);
    remove(oldest);
    return oldest;
  }
}
