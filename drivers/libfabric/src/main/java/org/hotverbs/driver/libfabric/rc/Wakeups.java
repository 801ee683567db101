package org.hotverbs.driver.libfabric.rc;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of armed completion queues. They fall due under the session's lock, and run outside it.
 */
public final class Wakeups {
  private final Object lock;
  private @Nullable Runnable[] armed = new Runnable[0];
  private @Nullable Runnable[] due = new Runnable[0];
  private volatile int dueCount;

  public Wakeups(Object lock) {
    this.lock = lock;
  }

  /** Number 0 stands for the device's events. */
  public void arm(int number, @Nullable Runnable task) {
    if (number >= armed.length) {
      @Nullable Runnable[] moreDue = Arrays.copyOf(due, 4 * number + 4);
      armed = Arrays.copyOf(armed, 2 * number + 2);
      due = moreDue;
    }
    armed[number] = task;
  }

  public boolean isArmed(int number) {
    return number < armed.length && armed[number] != null;
  }

  void fire(int number) {
    if (!isArmed(number)) {
      return;
    }
    Runnable task = armed[number];
    armed[number] = null;
    for (int i = 0; i < dueCount; i++) {
      if (due[i] == task) {
        return;
      }
    }
    int count = dueCount;
    due = count < due.length ? due : Arrays.copyOf(due, 2 * count);
    due[count] = task;
    dueCount = count + 1;
  }

  public void runDue() {
    while (dueCount > 0) {
      Runnable task = null;
      synchronized (lock) {
        int last = dueCount - 1;
        if (last >= 0) {
          task = due[last];
          due[last] = null;
          dueCount = last;
        }
      }
      if (task != null) {
        task.run();
      }
    }
  }
}
