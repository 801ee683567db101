package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.jspecify.annotations.Nullable;

/** What each driver bids for one device. A driver is asked once, until the description changes. */
final class Bids {
  private final ManagerContext managerContext;
  private final Map<DriverEntry, Integer> bids = new HashMap<>();
  private @Nullable DeviceInfo askedAbout;

  Bids(ManagerContext managerContext) {
    this.managerContext = managerContext;
  }

  /** Returns the drivers that bid, best first: by bid, then by ranking, then the newest. */
  List<DriverEntry> rank(DeviceInfo device, Collection<DriverEntry> drivers) {
    if (!device.equals(askedAbout)) {
      bids.clear();
      askedAbout = device;
    }
    bids.keySet().retainAll(drivers);
    drivers.forEach(entry -> bids.computeIfAbsent(entry, asked -> ask(asked, device)));
    return bids.entrySet().stream()
        .filter(bid -> bid.getValue() > Driver.NO_BID)
        .sorted(
            Map.Entry.<DriverEntry, Integer>comparingByValue()
                .thenComparingInt(bid -> bid.getKey().origin().ranking())
                .thenComparingLong(bid -> bid.getKey().loadOrder)
                .reversed())
        .map(Map.Entry::getKey)
        .toList();
  }

  /**
   * Returns null if the driver could not answer for lack of a resource, so that it is asked again.
   */
  private @Nullable Integer ask(DriverEntry entry, DeviceInfo device) {
    try {
      return managerContext.call("its bid", () -> entry.driver.bid(device));
    } catch (RdmaException e) {
      System.getLogger(Bids.class.getName())
          .log(
              Level.WARNING,
              "passing over driver " + entry + " for " + device.name() + ": " + e.getMessage());
      return e.kind() == RdmaException.Kind.EXHAUSTED ? null : Driver.NO_BID;
    }
  }
}
