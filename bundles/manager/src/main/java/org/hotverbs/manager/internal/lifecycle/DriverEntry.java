package org.hotverbs.manager.internal.lifecycle;

import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.rdma.device.PciMatch;
import org.hotverbs.spi.Driver;
import org.jspecify.annotations.Nullable;

/** One loaded copy of a driver. Two entries are never equal, though they may share a name. */
public final class DriverEntry {
  /**
   * Where a driver's code came from.
   *
   * @param ranking the service ranking, which decides between equal bids
   * @param unit equal for drivers that are unloaded together, and null if it cannot be unloaded
   */
  public record Origin(
      @Nullable String version, @Nullable Long bundleId, int ranking, @Nullable Object unit) {}

  private static final AtomicLong LOADS = new AtomicLong();

  final Driver driver;
  final Set<PciMatch> pciDevices;
  final long loadOrder = LOADS.incrementAndGet();
  private final String name;
  private final Origin origin;
  private volatile boolean gone;

  public DriverEntry(Driver driver, Origin origin) {
    this.driver = driver;
    this.pciDevices = Set.copyOf(driver.pciDevices());
    this.name = Objects.requireNonNull(driver.name(), "the driver's name");
    this.origin = origin;
  }

  public String name() {
    return name;
  }

  public Origin origin() {
    return origin;
  }

  boolean isGone() {
    return gone;
  }

  void markGone() {
    gone = true;
  }

  @Override
  public String toString() {
    if (origin.unit() == null) {
      return name;
    }
    return name
        + (origin.version() == null ? "" : " " + origin.version())
        + (origin.bundleId() == null ? " (" + origin.unit() : " (bundle " + origin.bundleId())
        + ")";
  }
}
