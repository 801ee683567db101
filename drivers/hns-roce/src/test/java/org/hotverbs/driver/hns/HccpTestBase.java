package org.hotverbs.driver.hns;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.hotverbs.conformance.End;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.AscendStandIn.Condition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A manager on the stand-in for HCCP, which aborts the JVM if a misuse gets through to it. */
abstract class HccpTestBase {
  final AscendStandIn standIn = AscendStandIn.get();

  @TempDir Path sysfs;
  DeviceManager manager;
  End here;
  End there;

  void start(Map<String, String> settings) throws IOException {
    manager = AscendConformanceTest.start(sysfs, settings);
  }

  void connect() throws IOException {
    start(standIn.settings());
    here = End.open(manager.device(AscendStandIn.DEVICE), 4096);
    there = End.open(manager.device(AscendStandIn.DEVICE), 4096);
    End.connect(here.queuePair(), there.queuePair(), End.patient().build());
  }

  @AfterEach
  void nothingIsLeftOpen() {
    if (manager != null) {
      manager.close();
    }
    long open = standIn.call("open_things");
    for (Condition condition : Condition.values()) {
      standIn.set(condition, 0);
    }
    assertEquals(0, open);
  }
}
