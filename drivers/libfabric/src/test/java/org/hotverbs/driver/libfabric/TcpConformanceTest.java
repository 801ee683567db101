package org.hotverbs.driver.libfabric;

import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;

class TcpConformanceTest extends DriverConformance {
  @Override
  protected DeviceManager startManager() {
    return Providers.start(Providers.TCP);
  }

  @Override
  protected String deviceName() {
    return Providers.TCP + "_lo";
  }
}
