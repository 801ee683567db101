package org.hotverbs.ibverbs;

import java.util.EnumSet;
import java.util.Set;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.Records.Root;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvDeviceAttr;
import org.hotverbs.ibverbs.abi.IbvQpInitAttr;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;

/** What a device can do: measured once when it is opened, and kept in its root record. */
final class Limits {
  private static final int MOST_INLINE_TRIED = 1024;
  private static final int MOST_READS = 128;

  /** More than any device's work request holds. */
  private static final int IMPOSSIBLE_INLINE = 1 << 16;

  /** For a port that reports 0. Linux's mana did so, and has since stated this size. */
  private static final int UNSTATED_MESSAGE_BYTES = 16 << 20;

  private Limits() {}

  static void measure(OpenDevice device) {
    long root = device.root;
    Libibverbs.check(
        "ibv_query_device", device.verbs.queryDevice.call(device.context, root + Root.ATTRIBUTES));
    int ports =
        Byte.toUnsignedInt(Raw.getByte(root + Root.ATTRIBUTES + IbvDeviceAttr.PHYS_PORT_CNT));
    long message = Integer.MAX_VALUE;
    for (int port = 1; port <= ports; port++) {
      long stated = Port.query(device, port).maxMessageBytes();
      message = Math.min(message, stated == 0 ? UNSTATED_MESSAGE_BYTES : stated);
    }
    Raw.putInt(root + Root.MAX_MESSAGE, (int) message);
    Raw.putInt(root + Root.MAX_INLINE, findInlineLimit(device));
    Raw.putInt(root + Root.API_VERSION, Libibverbs.version());
  }

  static Capabilities capabilities(OpenDevice device) {
    Set<Feature> features =
        EnumSet.of(Feature.SEND, Feature.WRITE, Feature.IMMEDIATE, Feature.RDMA_CM);
    int depth = device.attribute(IbvDeviceAttr.MAX_QP_WR);
    int segments = device.attribute(IbvDeviceAttr.MAX_SGE);
    if (device.attribute(IbvDeviceAttr.MAX_SGE_RD) > 0) {
      segments = Math.min(segments, device.attribute(IbvDeviceAttr.MAX_SGE_RD));
    }
    if (readsStarted(device) > 0) {
      features.add(Feature.READ);
    }
    if (hasAtomics(device)) {
      features.add(Feature.COMPARE_AND_SWAP);
      features.add(Feature.FETCH_AND_ADD);
    }
    if (Vendors.isErdma(device)) {
      features.add(Feature.REGIONS_ALWAYS_WRITABLE);
    }
    if (device.attribute(IbvDeviceAttr.MAX_SRQ) > 0) {
      features.add(Feature.SHARED_RECEIVE);
      depth = Math.min(depth, device.attribute(IbvDeviceAttr.MAX_SRQ_WR));
      segments = Math.min(segments, device.attribute(IbvDeviceAttr.MAX_SRQ_SGE));
    }
    return new Capabilities(
        Raw.getInt(device.root + Root.API_VERSION),
        features,
        depth,
        device.attribute(IbvDeviceAttr.MAX_CQE),
        segments,
        Raw.getInt(device.root + Root.MAX_INLINE),
        Raw.getInt(device.root + Root.MAX_MESSAGE),
        readsStarted(device));
  }

  static boolean hasAtomics(OpenDevice device) {
    return device.attribute(IbvDeviceAttr.ATOMIC_CAP) != Ibv.ATOMIC_NONE;
  }

  /** Returns how many reads and atomics a queue pair can have under way. */
  static int readsStarted(OpenDevice device) {
    return Math.min(device.attribute(IbvDeviceAttr.MAX_QP_INIT_RD_ATOM), MOST_READS);
  }

  /** Returns how many of its peer's reads and atomics a queue pair serves at once. */
  static int readsServed(OpenDevice device) {
    return Math.min(device.attribute(IbvDeviceAttr.MAX_QP_RD_ATOM), MOST_READS);
  }

  /** No query tells this limit, so it is found by bisection over throw-away queue pairs. */
  private static int findInlineLimit(OpenDevice device) {
    Libibverbs verbs = device.verbs;
    long pd =
        device.holdings.hold(
            verbs.deallocPd,
            Errno.checkPointer("ibv_alloc_pd", verbs.allocPd.create(device.context, 0, 0)));
    long cq =
        device.holdings.hold(
            verbs.destroyCq,
            Errno.checkPointer(
                "ibv_create_cq", verbs.createCq.create(device.context, 2, 0, 0, 0, 0)));
    int works = 0;
    // A provider that takes any size does not look at it, and copies nothing during a post.
    int fails = takesInline(verbs, pd, cq, IMPOSSIBLE_INLINE) ? 1 : MOST_INLINE_TRIED + 1;
    while (fails - works > 1) {
      int bytes = (works + fails) / 2;
      if (takesInline(verbs, pd, cq, bytes)) {
        works = bytes;
      } else {
        fails = bytes;
      }
    }
    device.destroy("ibv_destroy_cq", verbs.destroyCq, cq);
    device.destroy("ibv_dealloc_pd", verbs.deallocPd, pd);
    return works;
  }

  private static boolean takesInline(Libibverbs verbs, long pd, long cq, int bytes) {
    try (Scratch scratch = new Scratch(IbvQpInitAttr.SIZEOF)) {
      long init = scratch.address();
      QueuePairs.describeShape(init, cq, cq, 1, 1, 1, bytes);
      long qp = verbs.createQp.create(pd, init, 0);
      if (qp < 0) {
        return false;
      }
      verbs.destroyQp.call(qp);
      // Some providers grant less than was asked for instead of failing.
      return Raw.getInt(init + IbvQpInitAttr.CAP__MAX_INLINE_DATA) >= bytes;
    }
  }
}
