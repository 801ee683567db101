package org.hotverbs.tools.soak;

import java.util.HashSet;
import java.util.Set;

/** Checks that the numbers from 0 up each arrive once and in order. */
final class Sequence {
  private final Tally tally;
  private final Set<Long> skipped = new HashSet<>();
  private long expected;

  Sequence(Tally tally) {
    this.tally = tally;
  }

  /**
   * Notes an arrival, of which {@code issued} are due; returns false if it is a repeat or was never
   * due.
   */
  boolean arrive(long number, long issued) {
    if (number < 0 || number >= issued) {
      tally.corrupt++;
      return false;
    }
    if (number >= expected) {
      while (expected < number) {
        skipped.add(expected++);
      }
      expected++;
      return true;
    }
    if (skipped.remove(number)) {
      tally.reordered++;
      return true;
    }
    tally.duplicated++;
    return false;
  }

  long next() {
    return expected;
  }

  long missing(long issued) {
    return issued - expected + skipped.size();
  }
}
