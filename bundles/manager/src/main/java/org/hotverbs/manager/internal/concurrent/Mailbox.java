package org.hotverbs.manager.internal.concurrent;

import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Runs other people's code in order, one task at a time, where its blocking or throwing harms
 * nobody.
 */
public final class Mailbox {
  private static final System.Logger LOG = System.getLogger(Mailbox.class.getName());

  private final Workers workers;
  private final Queue<Runnable> tasks = new ArrayDeque<>();
  private boolean running;

  public Mailbox(Workers workers) {
    this.workers = workers;
  }

  public synchronized void post(Runnable task) {
    tasks.add(task);
    if (!running) {
      workers.run(this::runAll);
      running = true; // Only now: if no thread could be had, the next post tries again.
    }
  }

  public synchronized int waiting() {
    return tasks.size();
  }

  private void runAll() {
    for (Runnable task = next(); task != null; task = next()) {
      try {
        task.run();
      } catch (Throwable e) {
        LOG.log(Level.WARNING, "a listener or completion task threw", e);
      }
      Thread.interrupted(); // One task's interrupt is not the next one's.
    }
  }

  private synchronized @Nullable Runnable next() {
    running = !tasks.isEmpty();
    return tasks.poll();
  }
}
