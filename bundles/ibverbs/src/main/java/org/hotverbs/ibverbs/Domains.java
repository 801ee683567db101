package org.hotverbs.ibverbs;

import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.Records.Domain;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvGidEntry;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;

/** Applications' contexts: each is a protection domain with a port and a source address. */
final class Domains {
  private static final int ANY_KIND = 0;
  private static final int ROCE_V2 = 1;
  private static final int INFINIBAND_OR_ROCE_V1 = 2;

  // An address handle has one byte for the index.
  private static final int USABLE_GID_SLOTS = 256;

  private Domains() {}

  static long create(OpenDevice device, int port, Gid source, int partitionKey) {
    if (partitionKey != Partitions.ANY) {
      Partitions.indexOf(device, port, Port.query(device, port), partitionKey);
      device.leaveVersion1();
    }
    long domain = device.holdings.allocate(Domain.BYTES);
    long pd = device.verbs.allocPd.create(device.context, 0, 0);
    if (pd < 0) {
      device.holdings.free(domain);
      throw Errno.failure("ibv_alloc_pd", (int) pd);
    }
    Raw.putLong(domain + Domain.IBV_PD, device.holdings.hold(device.verbs.deallocPd, pd));
    Raw.putLong(domain + Domain.GID_PREFIX, source.address().prefix());
    Raw.putLong(domain + Domain.GID_INTERFACE, source.address().interfaceId());
    int kind =
        source.type() == null
            ? ANY_KIND
            : Gid.ROCE_V2.equals(source.type()) ? ROCE_V2 : INFINIBAND_OR_ROCE_V1;
    Raw.putInt(domain + Domain.GID_KIND, partitionKey << Short.SIZE | kind);
    Raw.putInt(domain + Domain.GID_INDEX_HINT, source.index());
    Raw.putInt(domain + Domain.PORT, port);
    return domain;
  }

  static void destroy(OpenDevice device, long domain) {
    device.destroy("ibv_dealloc_pd", device.verbs.deallocPd, pd(domain));
    device.holdings.free(domain);
  }

  static long pd(long domain) {
    return Raw.getLong(domain + Domain.IBV_PD);
  }

  static int port(long domain) {
    return Raw.getInt(domain + Domain.PORT);
  }

  static int partitionKey(long domain) {
    return Raw.getInt(domain + Domain.GID_KIND) >>> Short.SIZE;
  }

  static GidAddress address(long domain) {
    return new GidAddress(
        Raw.getLong(domain + Domain.GID_PREFIX), Raw.getLong(domain + Domain.GID_INTERFACE));
  }

  /** Returns where the source address is now: it moves when the interface's addresses change. */
  static int findGidIndex(OpenDevice device, long domain, Port port) {
    int slots = Math.min(port.gidSlots(), USABLE_GID_SLOTS);
    int hint = Raw.getInt(domain + Domain.GID_INDEX_HINT);
    try (Scratch entry = new Scratch(IbvGidEntry.SIZEOF)) {
      if (hint < slots && isSource(device, domain, hint, entry.address())) {
        return hint;
      }
      for (int index = 0; index < slots; index++) {
        if (isSource(device, domain, index, entry.address())) {
          Raw.putInt(domain + Domain.GID_INDEX_HINT, index);
          return index;
        }
      }
    }
    throw new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        "the port no longer has the context's address: port="
            + port(domain)
            + " address="
            + address(domain)
            + "; give it back to the interface, or open a new context");
  }

  private static boolean isSource(OpenDevice device, long domain, int index, long entry) {
    if ((int)
            device.verbs.queryGid.call(
                device.context, port(domain), index, entry, 0, IbvGidEntry.SIZEOF)
        != 0) {
      return false;
    }
    int wanted = (short) Raw.getInt(domain + Domain.GID_KIND);
    int kind =
        Raw.getInt(entry + IbvGidEntry.GID_TYPE) == Ibv.GID_TYPE_ROCE_V2
            ? ROCE_V2
            : INFINIBAND_OR_ROCE_V1;
    return (wanted == ANY_KIND || wanted == kind)
        && GidAddress.fromBytes(Raw.getBytes(entry + IbvGidEntry.GID, GidAddress.BYTES))
            .equals(address(domain));
  }
}
