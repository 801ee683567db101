package org.hotverbs.kernel.guest;

import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.manager.DeviceManager;

class RxeConformanceInGuest extends DriverConformance {
  @Override
  protected DeviceManager startManager() {
    return Managers.with(new RxeDriver());
  }

  @Override
  protected String deviceName() {
    return "rxe0";
  }

  @Override
  protected String peerDeviceName() {
    return "rxe1";
  }
}
