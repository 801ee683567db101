package org.hotverbs.channel.internal.link;

import java.util.concurrent.atomic.LongAdder;

/** Counts the sealed packets and TLS records of this process that have failed their check. */
public final class Rejections {
  private static final LongAdder COUNT = new LongAdder();

  private Rejections() {}

  public static void count() {
    COUNT.increment();
  }

  public static long total() {
    return COUNT.sum();
  }
}
