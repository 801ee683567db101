package org.hotverbs.spark.jobs;

import java.util.Arrays;
import java.util.SplittableRandom;

/** The jobs' input, as a function of a record's number. Tests compute the answers from it. */
public final class Records {
  public static final int KEYS = 1000;
  public static final int VALUE_BYTES = 1000;

  private Records() {}

  public static long sortKey(long record) {
    return new SplittableRandom(record).nextLong();
  }

  /** Returns bytes that do not compress. */
  public static byte[] value(long record) {
    byte[] bytes = new byte[VALUE_BYTES];
    new SplittableRandom(record).nextBytes(bytes);
    return bytes;
  }

  /** Returns what a value in a group adds to the checksum of the group-by. */
  public static long weight(long key, byte[] value) {
    return (key + 1) * Arrays.hashCode(value);
  }
}
