package org.hotverbs.channel.internal.loop;

import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.util.LinkedQueue;

/**
 * Work that runs under the domain's lock, soon or at a time. If it throws, as when the heap is
 * full, it runs again a little later. All calls need the lock, and none allocates once it has been
 * used.
 */
public final class Task {
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  final LinkedQueue.Node<Task> node = new LinkedQueue.Node<>(this);

  // Kept by Timers.
  long deadline;
  int heapIndex = Timers.ABSENT;

  private final DomainLoop loop;
  private final Runnable work;

  public Task(DomainLoop loop, Runnable work) {
    this.loop = loop;
    this.work = work;
  }

  /** Has it run at the next {@link DomainLoop#runTasks}, once however often it is asked. */
  public void schedule() {
    loop.runnable.add(node);
  }

  /** Has the control thread run it at a time, in place of any time given before. */
  public void scheduleAt(long nanoTime) {
    loop.timers.set(this, nanoTime);
    loop.control.wakeBy(nanoTime);
  }

  public void scheduleAfter(long nanos) {
    scheduleAt(System.nanoTime() + nanos);
  }

  public boolean hasTime() {
    return heapIndex != Timers.ABSENT;
  }

  public void cancel() {
    node.remove();
    loop.timers.remove(this);
  }

  /** Runs it now, which saves the queue. The caller must not be inside this task. */
  public void run() {
    try {
      work.run();
    } catch (Throwable e) {
      scheduleAfter(RETRY_NANOS);
      loop.survived(e);
    }
  }
}
