package org.hotverbs.kernel.guest;

import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.manager.DeviceManager;

class VerbsConformanceInGuest extends DriverConformance {
  @Override
  protected DeviceManager startManager() {
    return Managers.with(new VerbsDriver());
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
