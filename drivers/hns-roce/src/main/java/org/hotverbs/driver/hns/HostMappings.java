package org.hotverbs.driver.hns;

import org.hotverbs.driver.hns.HccpRecords.Mapping;
import org.hotverbs.driver.hns.HccpRecords.Root;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Buffers;

/**
 * Maps the host's pages into the NPU, whose NIC reaches nothing else. A page can be mapped only
 * once, so a region that lies within a mapping shares it.
 */
final class HostMappings {
  private static final int HOST_TO_DEVICE = 0;

  private final CallSite map;
  private final CallSite unmap;
  private final Holdings holdings;
  private final long root;

  HostMappings(SharedLibrary hal, Holdings holdings, long root) {
    map = hal.function("halHostRegister");
    unmap = hal.function("halHostUnregisterEx");
    this.holdings = holdings;
    this.root = root;
  }

  /** A region's use of a {@link Mapping}, and whether it touches all the pages of that. */
  record Use(long mapping, boolean spans) {}

  Use acquire(long address, long length) {
    long page = Buffers.pageBytes();
    long start = address & -page;
    long end = (address + length + page - 1) & -page;
    long mapping = find(start, end);
    if (mapping == 0) {
      mapping = create(start, end - start);
    }
    Use use = new Use(mapping, end - start == Raw.getLong(mapping + Mapping.LENGTH));
    count(use, 1);
    return use;
  }

  static long npuAddress(long mapping, long hostAddress) {
    return Raw.getLong(mapping + Mapping.NPU_ADDRESS)
        + hostAddress
        - Raw.getLong(mapping + Mapping.HOST_ADDRESS);
  }

  void release(Use use) {
    long mapping = use.mapping;
    count(use, -1);
    if (Raw.getLong(mapping + Mapping.REGIONS) > 0) {
      return;
    }
    long link = root + Root.FIRST_MAPPING;
    while (Raw.getLong(link) != mapping) {
      link = Raw.getLong(link) + Mapping.NEXT;
    }
    Raw.putLong(link, Raw.getLong(mapping + Mapping.NEXT));
    holdings.release(unmap, Raw.getLong(mapping + Mapping.HOST_ADDRESS), halId());
    holdings.free(mapping);
  }

  /** Returns the mapping that covers these pages, or 0 if none has any of them. */
  private long find(long start, long end) {
    for (long other = Raw.getLong(root + Root.FIRST_MAPPING);
        other != 0;
        other = Raw.getLong(other + Mapping.NEXT)) {
      long otherStart = Raw.getLong(other + Mapping.HOST_ADDRESS);
      long otherEnd = otherStart + Raw.getLong(other + Mapping.LENGTH);
      if (start >= otherEnd || end <= otherStart) {
        continue;
      } else if (start < otherStart || end > otherEnd) {
        throw new RdmaException(
            RdmaException.Kind.REFUSED,
            "the memory shares a page with another region and reaches beyond it, and the NPU maps a page only once: use allocate(), or first register one buffer that covers both");
      } else if (Raw.getLong(other + Mapping.SPANNING_REGIONS) == 0) {
        // Its memory may have been freed, and the NPU would then still reach the old pages.
        throw new RdmaException(
            RdmaException.Kind.REFUSED,
            "the memory lies in the pages of a closed region, which stay mapped for a smaller one: use allocate(), or close the smaller region first");
      }
      return other;
    }
    return 0;
  }

  private long create(long start, long length) {
    long mapping = holdings.allocate(Mapping.BYTES);
    int error =
        (int) map.call(start, length, HOST_TO_DEVICE, halId(), mapping + Mapping.NPU_ADDRESS, 0);
    if (error != 0) {
      holdings.free(mapping);
      throw new RdmaException(
          RdmaException.Kind.REFUSED,
          "the Ascend driver will not map this memory into the NPU. Up to Linux 5.10 it maps only what aclrtMallocHost gave: use a later kernel, allocateOnDevice(), or registerUnsafe() with such memory: error="
              + error
              + " length="
              + length
              + " kernel="
              + System.getProperty("os.version"));
    }
    holdings.hold(unmap, start, halId());
    Raw.putLong(mapping + Mapping.HOST_ADDRESS, start);
    Raw.putLong(mapping + Mapping.LENGTH, length);
    Raw.putLong(mapping + Mapping.NEXT, Raw.getLong(root + Root.FIRST_MAPPING));
    Raw.putLong(root + Root.FIRST_MAPPING, mapping);
    return mapping;
  }

  private int halId() {
    return Raw.getInt(root + Root.HAL_ID);
  }

  private static void count(Use use, int change) {
    long regions = use.mapping + Mapping.REGIONS;
    long spanning = use.mapping + Mapping.SPANNING_REGIONS;
    Raw.putLong(regions, Raw.getLong(regions) + change);
    Raw.putLong(spanning, Raw.getLong(spanning) + (use.spans ? change : 0));
  }
}
