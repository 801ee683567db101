package org.hotverbs.driver.hns;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.StandInNpu;
import org.junit.jupiter.api.io.TempDir;

class AscendConformanceTest extends DriverConformance {
  @TempDir static Path sysfs;

  static DeviceManager start(
      Path sysfs, Map<String, String> settings, AscendControlPlane... controlPlanes)
      throws IOException {
    AscendStandIn.plugInto(sysfs);
    return DeviceManager.open(
        Settings.of(Map.of(Settings.SYSFS, sysfs.toString(), Settings.SOFTWARE_DEVICES, "")),
        List.of(new HnsRoceDriver(settings, List.of(controlPlanes))));
  }

  int pageBytes() {
    return StandInNpu.DIRECT_PAGE;
  }

  @Override
  protected DeviceManager startManager() throws IOException {
    return start(sysfs, AscendStandIn.get().settings(), new StandInNpu(pageBytes()));
  }

  @Override
  protected String deviceName() {
    return AscendStandIn.DEVICE;
  }
}
