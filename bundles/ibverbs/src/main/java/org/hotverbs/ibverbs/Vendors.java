package org.hotverbs.ibverbs;

import org.hotverbs.ibverbs.abi.IbvDeviceAttr;

/** The differences that no call reveals, by the vendor that a device reports. */
final class Vendors {
  private static final int SOFT_ROCE = 0xffffff;
  private static final int INTEL = 0x8086;
  private static final int ALIBABA = 0x1ded;

  private Vendors() {}

  /** Soft-RoCE pins no queue, and never says that a queue pair has taken its last receive. */
  static boolean isSoftRoce(OpenDevice device) {
    return device.attribute(IbvDeviceAttr.VENDOR_ID) == SOFT_ROCE;
  }

  /**
   * Linux's irdma_modify_qp_roce takes the ACK timeout and the RNR timer, and uses neither. Nor
   * does eRDMA.
   */
  static boolean ignoresTimers(OpenDevice device) {
    return device.attribute(IbvDeviceAttr.VENDOR_ID) == INTEL || isErdma(device);
  }

  /**
   * In its RoCE mode, Alibaba's eRDMA lets peers write every region. Once a queue pair has stopped,
   * it takes RESET and INIT, and changes nothing.
   */
  static boolean isErdma(OpenDevice device) {
    return device.attribute(IbvDeviceAttr.VENDOR_ID) == ALIBABA;
  }
}
