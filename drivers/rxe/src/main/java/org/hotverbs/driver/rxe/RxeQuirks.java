package org.hotverbs.driver.rxe;

import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Optional;
import org.hotverbs.ibverbs.Quirks;
import org.hotverbs.rdma.device.DeviceInfo;

/** Where Soft-RoCE differs from hardware. */
final class RxeQuirks implements Quirks {
  /** Attribute: the MTU of the parent interface, from which the port's follows. */
  private static final String PARENT_MTU = "parent_mtu";

  // The most that the kernel sets aside for IP, UDP and RoCE headers.
  private static final int HEADER_BYTES = 104;

  private String parent;

  RxeQuirks(String parent) {
    this.parent = parent;
  }

  @Override
  public Optional<String> provider() {
    return Optional.of("rxe");
  }

  /** The error state only schedules the kernel's tasks to flush; a reset waits for them. */
  @Override
  public boolean stopsOnlyOnReset() {
    return true;
  }

  @Override
  public String howToRaiseMtu(int bytes) {
    return "run: ip link set " + parent + " mtu " + (bytes + HEADER_BYTES);
  }

  @Override
  public DeviceInfo describe(DeviceInfo device) {
    parent = device.attributes().getOrDefault(DeviceInfo.PARENT, parent);
    return device.toBuilder().attribute(PARENT_MTU, parentMtu().orElse(null)).build();
  }

  private Optional<String> parentMtu() {
    try {
      NetworkInterface link = NetworkInterface.getByName(parent);
      return link == null ? Optional.empty() : Optional.of(Integer.toString(link.getMTU()));
    } catch (SocketException removed) {
      return Optional.empty();
    }
  }
}
