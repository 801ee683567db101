package org.hotverbs.driver.soft;

import java.util.ArrayDeque;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The manager's one-shot wake-ups, which belong to a session and not to the device. They fall due
 * under the engine's lock and are run outside it.
 */
final class Wakeups {
  /** The number of the wake-up for events; a completion queue's is its slot plus one. */
  static final int EVENTS = 0;

  private @Nullable Runnable[] armed = new Runnable[16];
  private final ArrayDeque<Runnable> due = new ArrayDeque<>();
  private volatile boolean anyDue;
  private long fired;

  void arm(int number, @Nullable Runnable wakeup) {
    if (number >= armed.length) {
      armed = Arrays.copyOf(armed, 2 * number);
    }
    armed[number] = wakeup;
  }

  void fire(int number) {
    Runnable wakeup = number < armed.length ? armed[number] : null;
    if (wakeup != null) {
      armed[number] = null;
      fired++;
      synchronized (due) {
        due.add(wakeup);
        anyDue = true;
      }
    }
  }

  long fired() {
    return fired;
  }

  void runDue() {
    while (anyDue) {
      Runnable wakeup;
      synchronized (due) {
        wakeup = due.poll();
        anyDue = !due.isEmpty();
      }
      if (wakeup != null) {
        wakeup.run();
      }
    }
  }
}
