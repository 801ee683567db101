package org.hotverbs.driver.soft.roce;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The manager's one-shot wake-ups, which belong to a session and not to the device. They fall due
 * under the engine's lock and are run outside it.
 */
public final class Wakeups {
  /** The number of the wake-up for events; a completion queue's is its slot plus one. */
  public static final int EVENTS = 0;

  private @Nullable Runnable[] armed = new Runnable[16];
  // A stack with room for all that are armed, so that firing needs no heap.
  private @Nullable Runnable[] due = new Runnable[16];
  private final Object dueLock = new Object();
  private volatile int dueCount;
  private long fired;

  public void arm(int number, @Nullable Runnable wakeup) {
    if (number >= armed.length) {
      synchronized (dueLock) {
        due = Arrays.copyOf(due, Math.max(due.length, 2 * number));
      }
      armed = Arrays.copyOf(armed, 2 * number);
    }
    armed[number] = wakeup;
  }

  public void fire(int number) {
    Runnable wakeup = number < armed.length ? armed[number] : null;
    if (wakeup != null) {
      armed[number] = null;
      fired++;
      push(wakeup);
    }
  }

  public long fired() {
    return fired;
  }

  /** Returns false if one ran out of heap, and so is still due. */
  public boolean runDue() {
    while (dueCount != 0) {
      Runnable wakeup = pop();
      try {
        if (wakeup != null) {
          wakeup.run();
        }
      } catch (OutOfMemoryError e) {
        push(wakeup);
        return false;
      }
    }
    return true;
  }

  /** Has any task run once the lock is let go. */
  public void push(@Nullable Runnable wakeup) {
    synchronized (dueLock) {
      int count = dueCount;
      if (count == due.length) {
        due = Arrays.copyOf(due, 2 * count);
      }
      due[count] = wakeup;
      dueCount = count + 1;
    }
  }

  private @Nullable Runnable pop() {
    synchronized (dueLock) {
      int last = dueCount - 1;
      if (last < 0) {
        return null;
      }
      Runnable wakeup = due[last];
      due[last] = null;
      dueCount = last;
      return wakeup;
    }
  }
}
