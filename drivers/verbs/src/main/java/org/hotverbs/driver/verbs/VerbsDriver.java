package org.hotverbs.driver.verbs;

import java.util.Optional;
import org.hotverbs.ibverbs.Ibverbs;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.osgi.service.component.annotations.Component;

/**
 * The fallback for every device of the kernel's RDMA subsystem, but EFA, which has no reliable
 * connections.
 */
@Component(service = Driver.class, immediate = true)
public final class VerbsDriver implements Driver {
  public VerbsDriver() {}

  @Override
  public String name() {
    return "verbs";
  }

  @Override
  public Optional<String> unavailableReason() {
    return Ibverbs.unavailableReason();
  }

  @Override
  public int bid(DeviceInfo device) {
    return device.subsystem() == DeviceInfo.Subsystem.INFINIBAND && !device.isEfa()
        ? GENERIC_BID
        : NO_BID;
  }

  @Override
  public Session newSession(DeviceInfo device) {
    return Ibverbs.newSession(device);
  }
}
