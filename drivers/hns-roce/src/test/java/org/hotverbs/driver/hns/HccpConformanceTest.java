package org.hotverbs.driver.hns;

import java.io.IOException;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.standin.ascend.AscendStandIn;

/** The suite with no control plane of the application's. */
class HccpConformanceTest extends AscendConformanceTest {
  @Override
  protected DeviceManager startManager() throws IOException {
    return start(sysfs, AscendStandIn.get().settings());
  }
}
