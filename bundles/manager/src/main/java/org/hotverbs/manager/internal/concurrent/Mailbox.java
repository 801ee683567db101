package org.hotverbs.manager.internal.concurrent;

import java.util.LinkedList;
import java.util.Queue;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * Runs other people's code in order, one task at a time, where its blocking or throwing harms
 * nobody.
 */
public final class Mailbox {
  private static final System.Logger LOG = System.getLogger(Mailbox.class.getName());
  private static final String THREW = "a listener or completion task threw";

  private final Workers workers;

  // An ArrayDeque that cannot grow for lack of heap loses all that it holds.
  @SuppressWarnings("JdkObsolete")
  private final Queue<Runnable> tasks = new LinkedList<>();

  private boolean running;

  public Mailbox(Workers workers) {
    this.workers = workers;
  }

  /** Adds a task. If it throws, as when the heap is full, nothing was added. */
  public synchronized void post(Runnable task) {
    if (!running) {
      workers.run(this::runAll);
      running = true;
    }
    tasks.add(task);
  }

  public synchronized int waiting() {
    return tasks.size();
  }

  private void runAll() {
    for (Runnable task = next(); task != null; task = next()) {
      Threads.attempt(LOG, THREW, task);
      Thread.interrupted(); // One task's interrupt is not the next one's.
    }
  }

  private synchronized @Nullable Runnable next() {
    running = !tasks.isEmpty();
    return tasks.poll();
  }
}
