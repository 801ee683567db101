package org.hotverbs.kernel.guest;

import java.util.Map;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.driver.libfabric.LibfabricDriver;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.manager.DeviceManager;

/** Libfabric's verbs provider on Soft-RoCE, where memory is really registered. */
class LibfabricConformanceInGuest extends DriverConformance {
  @Override
  protected DeviceManager startManager() {
    // For the usual 1,024 peers, the completion queue would be too large for Soft-RoCE.
    try (Scratch name = Scratch.of("FI_UNIVERSE_SIZE");
        Scratch value = Scratch.of("16")) {
      SharedLibrary.libc().function("setenv").call(name.address(), value.address(), 1);
    }
    return Managers.with(
        new LibfabricDriver(Map.of("hotverbs.libfabric.providers", "verbs@rxe0,verbs@rxe1")));
  }

  @Override
  protected String deviceName() {
    return "verbs_rxm_rxe0";
  }

  @Override
  protected String peerDeviceName() {
    return "verbs_rxm_rxe1";
  }
}
