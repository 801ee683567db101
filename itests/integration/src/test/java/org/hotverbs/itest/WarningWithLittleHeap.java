package org.hotverbs.itest;

import java.lang.System.Logger.Level;
import org.hotverbs.spi.Threads;

/** A child JVM whose first warnings come while a full heap is freed, a little at a time. */
final class WarningWithLittleHeap {
  private static final int STEP_BYTES = 8192;
  private static final int STEPS = 16;

  private WarningWithLittleHeap() {}

  public static void main(String[] arguments) {
    System.Logger log = System.getLogger("org.hotverbs");
    Throwable cause = new OutOfMemoryError();
    String message = "the heap is full";
    Threads.pauseBeforeRetry(); // Loads the class.
    Object[] ballast = new Object[(int) (Runtime.getRuntime().maxMemory() / STEP_BYTES)];
    int held = 0;
    try {
      while (true) {
        ballast[held] = new byte[STEP_BYTES];
        held++;
      }
    } catch (OutOfMemoryError full) {
      for (int step = 0; step < STEPS; step++) {
        Threads.warn(log, message, cause);
        ballast[--held] = null;
      }
    }
    while (held > 0) {
      ballast[--held] = null;
    }
    log.log(Level.WARNING, "logging works", cause);
  }
}
