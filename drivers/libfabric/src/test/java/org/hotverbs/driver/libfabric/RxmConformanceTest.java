package org.hotverbs.driver.libfabric;

import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;

class RxmConformanceTest extends DriverConformance {
  @Override
  protected DeviceManager startManager() {
    return Providers.start("tcp;ofi_rxm");
  }

  @Override
  protected String deviceName() {
    return "tcp_rxm_lo";
  }
}
