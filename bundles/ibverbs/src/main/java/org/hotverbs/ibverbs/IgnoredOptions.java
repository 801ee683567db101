package org.hotverbs.ibverbs;

import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvQpAttr;
import org.hotverbs.ibverbs.abi.IbvQpInitAttr;
import org.hotverbs.rdma.ConnectOptions;

/** Warns of options that the kernel has accepted and will not follow. */
final class IgnoredOptions {
  private static final ConnectOptions DEFAULTS = ConnectOptions.builder().build();

  private IgnoredOptions() {}

  /** Looks at a queue pair that has just been connected. */
  static void report(OpenDevice device, long qp, Port port, ConnectOptions options) {
    if (port.ethernet()
        && options.hopLimit() != DEFAULTS.hopLimit()
        && !hasHopLimit(device, qp, options.hopLimit())) {
      device.warnOnce(
          "on RoCE the kernel takes the hop limit from the route, and hopLimit="
              + options.hopLimit()
              + " has no effect; set it with: ip route change ROUTE hoplimit N");
    }
    if (Vendors.ignoresTimers(device)
        && (options.ackTimeout() != DEFAULTS.ackTimeout()
            || options.rnrTimer() != DEFAULTS.rnrTimer())) {
      device.warnOnce("this NIC keeps its own timers, so ackTimeout and rnrTimer have no effect");
    }
  }

  private static boolean hasHopLimit(OpenDevice device, long qp, int hops) {
    try (Scratch scratch = new Scratch(IbvQpAttr.SIZEOF + IbvQpInitAttr.SIZEOF)) {
      long attr = scratch.address();
      return (int) device.verbs.queryQp.call(qp, attr, Ibv.QP_AV, attr + IbvQpAttr.SIZEOF) == 0
          && Byte.toUnsignedInt(Raw.getByte(attr + IbvQpAttr.AH_ATTR__GRH__HOP_LIMIT)) == hops;
    }
  }
}
