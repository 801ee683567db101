package org.hotverbs.driver.urma;

import java.util.List;
import java.util.stream.IntStream;
import org.hotverbs.driver.urma.Records.Opened;
import org.hotverbs.driver.urma.Records.Root;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;

/** Chooses a sender's priority. The fabric gives each priority to certain path types only. */
final class Priorities {
  private static final int COUNT = 16;
  private static final int ENTRY_BYTES = 8;
  private static final int PATH_TYPES = 4;

  /** For each priority, a bit for each path type that it serves. */
  private final int[] pathTypes = new int[COUNT];

  Priorities(Urma urma, long root) {
    int table = urma.generation.prioritiesAt;
    if (table == 0) {
      return;
    }
    try (Scratch attributes = new Scratch(urma.generation.deviceAttrBytes)) {
      Urma.check(
          "query_device",
          urma.queryDevice.call(Raw.getLong(root + Root.DEVICE), attributes.address()));
      for (int i = 0; i < COUNT; i++) {
        pathTypes[i] =
            Raw.getInt(attributes.address() + table + (long) i * ENTRY_BYTES + PATH_TYPES);
      }
    }
  }

  /** Level 0 leaves the choice to the device's table. With no table, a level is its priority. */
  int of(long context, int serviceLevel) {
    int bit = 1 << Raw.getInt(context + Opened.PATH_TYPE);
    List<Integer> serving =
        IntStream.range(0, COUNT).filter(i -> (pathTypes[i] & bit) != 0).boxed().toList();
    if (serving.isEmpty() || serving.contains(serviceLevel)) {
      return serviceLevel;
    } else if (serviceLevel == 0) {
      return serving.get(0);
    }
    throw new IllegalArgumentException(
        "the device gives this path type only the priorities "
            + serving
            + "; choose one of those as the service level, or none: level="
            + serviceLevel);
  }
}
