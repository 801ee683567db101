package org.hotverbs.manager;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A driver at one moment.
 *
 * @param bundle its bundle's id, or null outside OSGi
 * @param devices those that it serves
 * @param reason why it cannot work, or null
 */
public record DriverStatus(
    String name,
    @Nullable String version,
    @Nullable Long bundle,
    List<String> devices,
    @Nullable String reason) {
  public DriverStatus {
    devices = List.copyOf(devices);
  }
}
