package org.hotverbs.driver.soft;

import java.util.List;
import java.util.Map;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;

class SoftConformanceTest extends DriverConformance {
  @Override
  protected DeviceManager startManager() {
    return DeviceManager.open(
        Settings.of(Map.of(Settings.SOFTWARE_DEVICES, "soft0=127.0.0.1:0,soft1=127.0.0.1:0")),
        List.of(driver()));
  }

  SoftDriver driver() {
    return new SoftDriver();
  }

  @Override
  protected String deviceName() {
    return "soft0";
  }

  @Override
  protected String peerDeviceName() {
    return "soft1";
  }
}
