package org.hotverbs.driver.soft.engine;

import org.hotverbs.driver.soft.roce.Timers;
import org.hotverbs.driver.soft.state.Ring;

/**
 * Follows the one application thread that sleeps on the socket, and guesses whether it will soon be
 * back when it has left. Used under the engine's lock. A wrong guess delays packets by {@link
 * #graceNanos} at most.
 */
final class SocketWaiter {
  private static final long PROMPT_NANOS = 200_000;
  private static final long GRACE_NANOS = 1_000_000;

  /** A thread that parked this recently is in use, and should not wait out the whole grace. */
  private static final long PARKED_LATELY_NANOS = 10_000_000;

  /** One late return may only mean that it lost its core. */
  private static final int LATE_RETURNS = 2;

  /** After so many empty polls in a row it is spinning, which is a matter for {@link Pollers}. */
  private static final int EMPTY_POLLS = 4;

  private static final int SHORT_SLEEPS_IN_A_BURST = 4;
  private static final int SLEEPS_FOR_OTHERS = 8;

  private boolean asleep;
  // Its queue, from when it leaves until it is back or is no longer expected.
  private volatile long awayFrom;
  private int lateReturns = LATE_RETURNS;
  private int emptyPolls;
  private long lastFound;
  // When it last fell asleep or left.
  private long since;
  private long graceNanos;
  private long parkedAt = System.nanoTime() - PARKED_LATELY_NANOS;
  private int shortSleeps;
  private int sleepsForOthers;
  // As they were when it last fell asleep.
  private long queue;
  private long queueTail;
  private long wakeupsFired;

  /**
   * Takes a thread as the waiter, unless there is one. It also refuses one that keeps waking only
   * to wake others, so that a thread of a busier queue can have its place.
   *
   * @param polling whether the application has been polling steadily
   * @param fired how many wake-ups the session has fired so far
   */
  boolean begin(long cq, long now, boolean polling, long fired) {
    if (asleep) {
      return false;
    }
    long tail = Ring.tail(cq);
    if (cq != queue || tail != queueTail) {
      // It had completions to deal with, so this absence says how long the next will be.
      lateReturns =
          polling || now - since <= PROMPT_NANOS ? 0 : Math.min(lateReturns + 1, LATE_RETURNS);
      sleepsForOthers = 0;
    } else if (fired != wakeupsFired && ++sleepsForOthers == SLEEPS_FOR_OTHERS) {
      sleepsForOthers = 0;
      return false;
    }
    queue = cq;
    queueTail = tail;
    wakeupsFired = fired;
    asleep = true;
    awayFrom = 0;
    since = now;
    return true;
  }

  void end(long now) {
    shortSleeps =
        now - since < GRACE_NANOS / 2 ? Math.min(shortSleeps + 1, SHORT_SLEEPS_IN_A_BURST) : 0;
    graceNanos = isPrompt() && now - parkedAt > PARKED_LATELY_NANOS ? GRACE_NANOS : PROMPT_NANOS;
    asleep = false;
    awayFrom = queue;
    emptyPolls = 0;
    since = now;
  }

  /** Notes that a thread parks, which cannot wait for an absent waiter to come back. */
  void otherParks(long now) {
    parkedAt = now;
    awayFrom = 0;
  }

  /**
   * Notes a poll. A waiter whose completions come so quickly that it need not sleep is still there;
   * returns true if this poll has put off the take-over.
   */
  boolean polled(long cq, long now) {
    if (cq != awayFrom || emptyPolls == EMPTY_POLLS) {
      return false;
    }
    if (Ring.isEmpty(cq)) {
      emptyPolls++;
      return false;
    }
    boolean present = isPrompt() && now - lastFound <= PROMPT_NANOS;
    emptyPolls = 0;
    lastFound = now;
    if (present) {
      since = now;
    }
    return present;
  }

  /** Returns the queue that it has left, or 0. This needs no lock. */
  long awayFrom() {
    return awayFrom;
  }

  private boolean isPrompt() {
    return lateReturns < LATE_RETURNS;
  }

  boolean isAsleep() {
    return asleep;
  }

  /** Says whether it has left, and the progress thread is not to take over yet. */
  boolean isAway(long now) {
    return awayFrom != 0 && now - since < graceNanos;
  }

  /** Says whether its sleeps are so short that the next will end before the grace would. */
  boolean isInBurst() {
    return shortSleeps == SHORT_SLEEPS_IN_A_BURST;
  }

  long graceNanos() {
    return graceNanos;
  }

  /** Returns when the progress thread has to take the socket, unless the waiter is back by then. */
  long takeOverTime() {
    return asleep ? Timers.NEVER : since + graceNanos;
  }
}
