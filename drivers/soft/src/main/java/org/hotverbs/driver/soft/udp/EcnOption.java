package org.hotverbs.driver.soft.udp;

import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/**
 * Has the socket report each packet's traffic class, but only while this session serves. A stored
 * state folder may hold the driver of 04fb962, which takes the socket over at each start, and would
 * mistake the report for a GSO batch's packet size.
 */
public final class EcnOption {
  private static final int IP_RECVTOS = 13;
  private static final int IPV6_RECVTCLASS = 66;
  private static final int CONGESTION_EXPERIENCED = 3;

  private final DeviceState state;
  private final long value;
  private volatile boolean enabled;

  public EcnOption(DeviceState state, Holdings buffers) {
    this.state = state;
    value = buffers.allocate(Integer.BYTES);
  }

  public static boolean metCongestion(int trafficClass) {
    return (trafficClass & CONGESTION_EXPERIENCED) == CONGESTION_EXPERIENCED;
  }

  /** Call it within a step, or when none is in flight. */
  public void set(boolean wanted) {
    if (enabled != wanted) {
      enabled = wanted;
      Raw.putInt(value, wanted ? 1 : 0);
      Libc.SETSOCKOPT.call(
          state.socket(),
          state.isIpv4() ? Libc.SOL_IP : Libc.SOL_IPV6,
          state.isIpv4() ? IP_RECVTOS : IPV6_RECVTCLASS,
          value,
          Integer.BYTES,
          0);
    }
  }
}
