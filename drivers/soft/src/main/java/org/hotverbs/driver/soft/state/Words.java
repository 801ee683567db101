package org.hotverbs.driver.soft.state;

import org.hotverbs.ffi.Raw;

/** Reads and writes the fields of off-heap records, all of which are 64 bits wide. */
public final class Words {
  private Words() {}

  public static long load(long record, int field) {
    return Raw.getLong(record + field);
  }

  public static void store(long record, int field, long value) {
    Raw.putLong(record + field, value);
  }

  /** Adds to a field, not atomically, and returns the sum. */
  public static long increase(long record, int field, long amount) {
    long sum = load(record, field) + amount;
    store(record, field, sum);
    return sum;
  }
}
