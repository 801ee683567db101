package org.hotverbs.channel.internal.loop;

import org.hotverbs.spi.Threads;

/** Makes a domain's threads, which outlive whatever their work throws. */
public final class ServiceThread {
  /** One round of a thread's work. */
  public interface Turn {
    /** Returns false if the thread is to end. */
    boolean take() throws Exception;
  }

  // A constant, since the first use of a literal needs heap, which may be what has run out.
  private static final String FAULT = "a thread of a channel domain goes on after a fault";

  private ServiceThread() {}

  /** Returns a thread that has not been started. */
  public static Thread create(String name, Turn turn) {
    return Threads.daemon(name, () -> run(turn));
  }

  private static void run(Turn turn) {
    for (boolean more = true; more; ) {
      try {
        more = turn.take();
      } catch (InterruptedException e) {
        // Only a callback interrupts these threads, and that is not their end.
      } catch (Throwable e) {
        Log.warn(FAULT, e);
        Threads.pauseBeforeRetry();
      }
      Thread.interrupted();
    }
  }
}
