package org.hotverbs.driver.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ServiceLoader;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.junit.jupiter.api.Test;

class VerbsDriverTest {
  @Test
  void isTheFallbackForKernelDevicesOnly() {
    Driver driver = ServiceLoader.load(Driver.class).findFirst().orElseThrow();
    assertEquals("verbs", driver.name());
    assertEquals(
        Driver.GENERIC_BID,
        driver.bid(DeviceInfo.builder("any", DeviceInfo.Subsystem.INFINIBAND).build()));
    assertEquals(
        Driver.NO_BID,
        driver.bid(DeviceInfo.builder("mlx5_0", DeviceInfo.Subsystem.SOFTWARE).build()));
  }
}
