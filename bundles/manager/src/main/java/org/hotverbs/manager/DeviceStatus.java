package org.hotverbs.manager;

import java.util.List;
import org.hotverbs.rdma.device.DeviceInfo;
import org.jspecify.annotations.Nullable;

/**
 * A device and its driver at one moment.
 *
 * @param driver the driver that serves it, or null
 * @param reason why there is no driver, or null
 * @param candidates the drivers that bid, best first, whether or not they can open it
 */
public record DeviceStatus(
    DeviceInfo info, @Nullable String driver, @Nullable String reason, List<String> candidates) {
  public DeviceStatus {
    candidates = List.copyOf(candidates);
  }
}
