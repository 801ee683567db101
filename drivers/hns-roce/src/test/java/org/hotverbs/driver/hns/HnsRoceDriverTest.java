package org.hotverbs.driver.hns;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.standin.SysfsTree;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HnsRoceDriverTest {
  @TempDir Path sysfs;

  @Test
  void bidsByPciIdAndNamesAMissingLibrary() throws IOException {
    new SysfsTree(sysfs)
        .pciFunction("class/infiniband/roceo1/device", 0x19e5, 0xa222)
        .pciFunction("class/infiniband/hns_0/device", 0x15b3, 0x1015)
        .pciFunction("bus/pci/devices/0000:01:00.0", 0x19e5, 0xd806)
        .pciFunction("bus/pci/devices/0000:02:00.0", 0x19e5, 0xa222);
    try (DeviceManager manager =
        AscendConformanceTest.start(
            sysfs, Map.of(Installation.LITE_SETTING, " /nowhere/lite.so "))) {
      assertEquals(
          Map.of(
              AscendStandIn.DEVICE,
              List.of("hns-roce"),
              "roceo1",
              List.of("hns-roce"),
              "hns_0",
              List.of()),
          manager.statuses().stream()
              .collect(Collectors.toMap(status -> status.info().name(), DeviceStatus::candidates)));
      for (String reason :
          List.of(
              manager.drivers().get(0).reason(), manager.status(AscendStandIn.DEVICE).reason())) {
        assertTrue(reason.contains("set hotverbs.hns-roce.library (/nowhere/lite.so: "), reason);
      }
    }
  }

  @Test
  void aMissingSymbolIsNamed() {
    String reason =
        new HnsRoceDriver(Map.of(Installation.LITE_SETTING, "libm.so.6"), List.of())
            .unavailableReason()
            .orElseThrow();
    assertTrue(reason.contains("has no function rdma_lite_alloc_context"), reason);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gcc", "aarch64-linux-gnu-gcc"})
  void offsetsAreThoseOfC(String compiler) throws Exception {
    AscendStandIn.get().sources().assertLayouts(compiler, "lite.h", Abi.class.getDeclaredClasses());
    AscendStandIn.get()
        .sources()
        .assertLayouts(compiler, "hccp.h", HccpAbi.class.getDeclaredClasses());
  }
}
