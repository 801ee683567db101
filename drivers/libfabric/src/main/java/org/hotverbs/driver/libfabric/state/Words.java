package org.hotverbs.driver.libfabric.state;

import org.hotverbs.ffi.Raw;

/** Reads and writes a struct's fields. */
public final class Words {
  private Words() {}

  public static long get(long struct, int field) {
    return Raw.getLong(struct + field);
  }

  public static void set(long struct, int field, long value) {
    Raw.putLong(struct + field, value);
  }

  /** Returns the sum. */
  public static long add(long struct, int field, long addend) {
    long sum = get(struct, field) + addend;
    set(struct, field, sum);
    return sum;
  }
}
