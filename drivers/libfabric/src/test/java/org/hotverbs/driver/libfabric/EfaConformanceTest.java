package org.hotverbs.driver.libfabric;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.hotverbs.conformance.DriverConformance;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.standin.efa.EfaStandIn;
import org.junit.jupiter.api.io.TempDir;

/** Libfabric's own efa provider, over the stand-in for one of the oldest cards. */
class EfaConformanceTest extends DriverConformance {
  @TempDir static Path root;
  private EfaStandIn standIn;

  boolean hasReads() {
    return false;
  }

  @Override
  protected DeviceManager startManager() throws IOException {
    standIn = new EfaStandIn(root);
    standIn.plugIn(hasReads());
    return DeviceManager.open(Settings.of(standIn.settings()), List.of(new LibfabricDriver()));
  }

  @Override
  protected void stopManager(DeviceManager started) {
    started.close();
    assertTrue(standIn.overtaken() > 0, "the stand-in has reordered packets");
  }

  @Override
  protected String deviceName() {
    return EfaStandIn.DEVICE;
  }
}
