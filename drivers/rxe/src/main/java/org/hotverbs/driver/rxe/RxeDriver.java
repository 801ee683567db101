package org.hotverbs.driver.rxe;

import java.util.Map;
import java.util.Optional;
import org.hotverbs.ibverbs.Ibverbs;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.osgi.service.component.annotations.Component;

/** Serves Soft-RoCE, the kernel's RoCE v2 on top of any network interface. */
@Component(service = Driver.class, immediate = true)
public final class RxeDriver implements Driver {
  private static final String NODE_TYPE = "node_type";
  private static final String CHANNEL_ADAPTER = "1:";

  public RxeDriver() {}

  @Override
  public String name() {
    return "rxe";
  }

  @Override
  public Optional<String> unavailableReason() {
    return Ibverbs.unavailableReason();
  }

  @Override
  public int bid(DeviceInfo device) {
    Map<String, String> facts = device.attributes();
    if (device.subsystem() != DeviceInfo.Subsystem.INFINIBAND
        || device.pci() != null
        || !facts.containsKey(DeviceInfo.PARENT)) {
      return NO_BID;
    }
    // Soft-iWARP has a parent too, but is an RNIC. The description is the weaker sign, since
    // rdma-ndd overwrites it.
    String type = facts.get(NODE_TYPE);
    boolean softRoce =
        type == null
            ? "rxe".equals(facts.get(DeviceInfo.DESCRIPTION))
            : type.startsWith(CHANNEL_ADAPTER);
    return softRoce ? SPECIFIC_BID : NO_BID;
  }

  @Override
  public Session newSession(DeviceInfo device) {
    return Ibverbs.newSession(
        device, new RxeQuirks(device.attributes().getOrDefault(DeviceInfo.PARENT, "PARENT")));
  }
}
