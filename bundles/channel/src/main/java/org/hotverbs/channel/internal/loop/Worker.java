package org.hotverbs.channel.internal.loop;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * One thread for calls that may wait, such as a driver's or a name look-up. It makes them in order
 * and outside the domain's lock, and hands in their results under it.
 */
public final class Worker {
  private final DomainLoop loop;
  private final String name;

  // Guarded by this object's monitor.
  private final LinkedQueue<Runnable> jobs = new LinkedQueue<>();
  private boolean running;
  private boolean closed;

  public Worker(DomainLoop loop, String name) {
    this.loop = loop;
    this.name = name;
  }

  /**
   * Makes a call, and then runs one of the two consumers.
   *
   * @param what the start of a failure's message, such as "cannot look up the host"
   * @throws RdmaException if the thread was not running and cannot be started
   */
  public <T> void submit(
      String what, Supplier<T> call, Consumer<T> succeeded, Consumer<RdmaException> failed) {
    execute(
        () -> {
          T result;
          try {
            result = call.get();
          } catch (Throwable e) {
            loop.run(() -> failed.accept(Failures.of(what, e)));
            return;
          }
          loop.run(() -> succeeded.accept(result));
        });
  }

  /**
   * As {@link #submit}, for a call that takes memory. If there is too little, idle memory is given
   * back, and the second call is made.
   */
  public <T> void submitWithMemory(
      String what,
      Supplier<T> first,
      Supplier<T> second,
      Consumer<T> succeeded,
      Consumer<RdmaException> failed) {
    submit(
        what,
        first,
        succeeded,
        failure -> {
          if (failure.kind() != RdmaException.Kind.EXHAUSTED) {
            failed.accept(failure);
            return;
          }
          Task retry = new Task(loop, () -> submit(what, second, succeeded, failed));
          release(IdleMemory::release, () -> retry.scheduleAfter(IdleMemory.RELEASE_NANOS));
        });
  }

  /** Makes a call that releases something. Its failure cannot be helped, and stops nothing. */
  public void release(Runnable call, Runnable then) {
    execute(
        () -> {
          try {
            call.run();
          } finally {
            loop.run(then);
          }
        });
  }

  /** Lets the thread end whenever it has no job. */
  public synchronized void close() {
    closed = true;
    notifyAll();
  }

  private synchronized void execute(Runnable job) {
    if (!running) {
      try {
        ServiceThread.create(name, this::turn).start();
      } catch (OutOfMemoryError e) {
        throw Failures.of("cannot start a thread for channels", e);
      }
      running = true;
    }
    jobs.add(new LinkedQueue.Node<>(job));
    notifyAll();
  }

  private boolean turn() throws InterruptedException {
    Runnable job = next();
    if (job != null) {
      job.run();
    }
    return job != null;
  }

  private synchronized @Nullable Runnable next() throws InterruptedException {
    while (jobs.isEmpty() && !closed) {
      wait();
    }
    running = !jobs.isEmpty();
    return jobs.poll();
  }
}
