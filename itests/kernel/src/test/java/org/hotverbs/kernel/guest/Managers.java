package org.hotverbs.kernel.guest;

import java.util.List;
import java.util.Map;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.spi.Driver;

/** Starts managers on the kernel's devices. */
final class Managers {
  /** Under emulation a pause can outlast the default, and no scan may stand in for an event. */
  static final Map<String, String> SETTINGS =
      Map.of(
          Settings.MAX_PAUSE_MILLIS,
          "10000",
          Settings.RESCAN_MILLIS,
          "86400000",
          Settings.SOFTWARE_DEVICES,
          "");

  private Managers() {}

  static DeviceManager with(Driver... drivers) {
    return DeviceManager.open(Settings.of(SETTINGS), List.of(drivers));
  }
}
