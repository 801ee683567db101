package org.hotverbs.driver.libfabric;

import java.util.List;
import java.util.Map;
import org.hotverbs.conformance.Tier;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;

/** The real providers that tests run on, each confined to loopback. */
final class Providers {
  /** The provider that libfabric 1.17 calls net is tcp from 1.18 on. */
  static final String TCP = System.getProperty("hotverbs.test.provider", "net");

  private Providers() {}

  static LibfabricDriver require(String provider) {
    LibfabricDriver driver =
        new LibfabricDriver(Map.of(LibfabricDriver.PROVIDERS, provider + "@lo"));
    Tier.require(
        "libfabric", driver.unavailableReason().isEmpty(), driver.unavailableReason().orElse(""));
    return driver;
  }

  static DeviceManager start(String provider) {
    return DeviceManager.open(
        Settings.of(Map.of(Settings.SYSFS, "/nonexistent", Settings.SOFTWARE_DEVICES, "")),
        List.of(require(provider)));
  }
}
