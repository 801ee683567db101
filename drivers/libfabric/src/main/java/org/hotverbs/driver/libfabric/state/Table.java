package org.hotverbs.driver.libfabric.state;

import org.hotverbs.ffi.Holdings;
import org.hotverbs.rdma.RdmaException;

/** Structs by their numbers, which start at 1. */
public final class Table {
  public static final int SIZE = 1 << 16;

  private static final int HIGHEST = 0;
  private static final int LOWEST_FREE = 8;
  private static final int COUNT = 16;
  private static final int ENTRIES = 24;

  private Table() {}

  public static long create(Holdings holdings) {
    return holdings.allocate(ENTRIES + SIZE * Long.BYTES);
  }

  /** Returns the struct, or 0. Any number may be asked for. */
  public static long find(long table, long number) {
    return number > 0 && number < SIZE ? Words.get(table, ENTRIES + (int) number * Long.BYTES) : 0;
  }

  public static int highest(long table) {
    return (int) Words.get(table, HIGHEST);
  }

  public static int count(long table) {
    return (int) Words.get(table, COUNT);
  }

  public static void requireRoom(long table, String what) {
    if (count(table) == SIZE - 1) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "the device has " + count(table) + " " + what + ", which is its limit; close some");
    }
  }

  /** Returns the struct's number. There must be room. */
  public static int insert(long table, long struct) {
    int number = (int) Math.max(1, Words.get(table, LOWEST_FREE));
    while (find(table, number) != 0) {
      number++;
    }
    Words.set(table, ENTRIES + number * Long.BYTES, struct);
    Words.set(table, LOWEST_FREE, number + 1L);
    Words.set(table, HIGHEST, Math.max(highest(table), number));
    Words.add(table, COUNT, 1);
    return number;
  }

  public static void remove(long table, long number) {
    Words.set(table, ENTRIES + (int) number * Long.BYTES, 0);
    Words.set(table, LOWEST_FREE, Math.min(number, Words.get(table, LOWEST_FREE)));
    Words.add(table, COUNT, -1);
  }
}
