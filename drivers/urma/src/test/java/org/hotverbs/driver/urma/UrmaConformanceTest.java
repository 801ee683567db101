package org.hotverbs.driver.urma;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.standin.urma.UrmaStandIn;
import org.junit.jupiter.api.io.TempDir;

class UrmaConformanceTest extends DriverConformance {
  @TempDir static Path root;

  static DeviceManager start(Path root, Map<String, String> settings) throws IOException {
    UrmaStandIn.plugInto(root.resolve("sys"), root.resolve("dev"));
    return DeviceManager.open(
        Settings.of(
            Map.of(
                Settings.SYSFS,
                root.resolve("sys").toString(),
                Settings.DEV,
                root.resolve("dev").toString(),
                Settings.SOFTWARE_DEVICES,
                "")),
        List.of(new UrmaDriver(settings)));
  }

  @Override
  protected DeviceManager startManager() throws IOException {
    return start(root, UrmaStandIn.get().settings());
  }

  @Override
  protected String deviceName() {
    return UrmaStandIn.DEVICE;
  }
}
