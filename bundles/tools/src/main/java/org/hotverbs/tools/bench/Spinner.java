package org.hotverbs.tools.bench;

import java.time.Duration;
import org.hotverbs.rdma.RdmaException;

/** What a polling loop does when a poll finds nothing. It reads the clock only now and then. */
@SuppressWarnings("ThreadPriorityCheck") // The peer may be waiting for this core.
final class Spinner {
  static final Duration PATIENCE = Duration.ofSeconds(30);
  static final int POLLS_BETWEEN_CHECKS = 1024;

  private final int pollsBetweenChecks;
  private int polls;
  private boolean timing;
  private long idleSince;

  Spinner(int pollsBetweenChecks) {
    this.pollsBetweenChecks = pollsBetweenChecks;
  }

  /** Notes that a poll found something. */
  void reset() {
    polls = 0;
    timing = false;
  }

  /** Notes that a poll found nothing, and throws if none has for too long. */
  void idle() throws InterruptedException {
    if (++polls < pollsBetweenChecks) {
      return;
    }
    polls = 0;
    long now = System.nanoTime();
    if (!timing) {
      timing = true;
      idleSince = now;
    } else if (now - idleSince > PATIENCE.toNanos()) {
      throw new RdmaException(
          RdmaException.Kind.TIMEOUT,
          "the peer has been silent for " + PATIENCE.toSeconds() + " s; see its output");
    }
    requireNoInterrupt();
    Thread.yield();
  }

  static void requireNoInterrupt() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }
}
