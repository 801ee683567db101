package org.hotverbs.driver.rxe;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ServiceLoader;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.spi.Driver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RxeDriverTest {
  private final Driver driver = ServiceLoader.load(Driver.class).findFirst().orElseThrow();

  @ParameterizedTest
  @CsvSource({
    "renamed, eth0, 1: CA,   rxe,        100",
    "rxe0,    eth0, 1: CA,   host1 rxe0, 100",
    "rxe0,    eth0,      ,   rxe,        100",
    "rxe0,    eth0, 4: RNIC, siw,        0",
    "rxe0,    eth0,      ,   siw,        0",
    "rxe0,        , 1: CA,   rxe,        0"
  })
  void bidsByFactsAndNotByName(
      String name, String parent, String type, String description, int bid) {
    assertEquals(
        bid,
        driver.bid(
            DeviceInfo.builder(name, DeviceInfo.Subsystem.INFINIBAND)
                .attribute(DeviceInfo.PARENT, parent)
                .attribute("node_type", type)
                .attribute(DeviceInfo.DESCRIPTION, description)
                .build()));
  }

  @Test
  void leavesHardwareToOthers() {
    assertEquals(
        Driver.NO_BID,
        driver.bid(
            DeviceInfo.builder("rxe0", DeviceInfo.Subsystem.INFINIBAND)
                .attribute(DeviceInfo.PARENT, "eth0")
                .attribute("node_type", "1: CA")
                .pci(new PciInfo(null, 0x15b3, 0x1017, "mlx5_core"))
                .build()));
  }
}
