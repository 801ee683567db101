package org.hotverbs.channel.internal.wire;

import java.net.InetAddress;
import org.hotverbs.rdma.device.GidAddress;

/**
 * A port of a device and its address, through which a channel can leave TCP.
 *
 * @param named whether the program has asked for this device by its name
 */
public record PortAddress(
    String device, int port, Fabric fabric, InetAddress address, boolean named) {
  /** What lies behind a port. The order is that of the wire. */
  public enum Fabric {
    SOFTWARE,
    ROCE,
    INFINIBAND,
    UNIFIED_BUS,
    ASCEND,
    LIBFABRIC
  }

  public boolean isSoftware() {
    return fabric == Fabric.SOFTWARE;
  }

  /** Returns whether its packets are RoCE v2's, which are UDP datagrams. */
  public boolean speaksRoce() {
    return fabric == Fabric.ROCE || fabric == Fabric.SOFTWARE;
  }

  @Override
  public String toString() {
    GidAddress gid = GidAddress.of(address);
    return device + " (" + (gid.isIpv4() ? address.getHostAddress() : gid) + ")";
  }
}
