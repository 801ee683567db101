package org.hotverbs.channel.internal.wire;

import java.net.InetAddress;

/** A port of a device and its address, through which a channel can leave a host. */
public record PortAddress(String device, int port, Fabric fabric, InetAddress address) {
  /** What lies behind a port. The order is that of the wire. */
  public enum Fabric {
    SOFTWARE,
    ROCE,
    INFINIBAND,
    UNIFIED_BUS,
    ASCEND
  }

  @Override
  public String toString() {
    return device + " (" + address.getHostAddress() + ")";
  }
}
