package org.hotverbs.tools.bench;

import java.util.Locale;

/**
 * What to measure.
 *
 * @param depth requests under way at once
 * @param postList requests in one post
 * @param signalEvery requests for each completion
 * @param inlineBytes messages up to this size go inline, if the device can
 * @param events whether an end sleeps until a completion comes, rather than polls
 */
public record Plan(
    Operation operation,
    Measure measure,
    int size,
    int depth,
    int postList,
    int signalEvery,
    int inlineBytes,
    boolean events) {
  /** What a request does. */
  public enum Operation {
    SEND,
    WRITE,
    READ,
    ATOMIC
  }

  /** Latency or bandwidth. */
  public enum Measure {
    LAT,
    BW
  }

  /** Says whether the server answers each request with one of its own. */
  boolean isPingPong() {
    return measure == Measure.LAT && (operation == Operation.SEND || operation == Operation.WRITE);
  }

  /** Returns what both ends must agree on, as the command line spells it. */
  String agreement() {
    return (operation + " " + measure + " -s " + size + (events ? " -e" : ""))
        .toLowerCase(Locale.ROOT);
  }
}
