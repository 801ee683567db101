package org.hotverbs.driver.libfabric;

import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;

class SocketsConformanceTest extends DriverConformance {
  @Override
  protected DeviceManager startManager() {
    return Providers.start("sockets");
  }

  @Override
  protected String deviceName() {
    return "sockets_lo";
  }
}
