package org.hotverbs.driver.libfabric;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import org.hotverbs.rdma.device.DeviceInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @ParameterizedTest
  @CsvSource({
    "shm, '', would take the JVM's signals",
    "'efa; tcp', '', with commas between them",
    "nosuch, '', no reliable endpoint of the providers [nosuch]",
    "sockets@nosuch0, '', no reliable endpoint of the providers [sockets@nosuch0]",
    "sockets, /nonexistent/libfabric.so.1, install libfabric"
  })
  void aBadSettingIsNamed(String providers, String library, String words) {
    Providers.require("sockets");
    String reason =
        new LibfabricDriver(
                Map.of(LibfabricDriver.PROVIDERS, providers, "hotverbs.libfabric.library", library))
            .unavailableReason()
            .orElseThrow();
    assertTrue(reason.contains(words), reason);
  }

  @Test
  void letterCaseAndBlanksDoNotMatter() {
    Providers.require("sockets");
    assertEquals(
        List.of("sockets_lo"),
        new LibfabricDriver(Map.of(LibfabricDriver.PROVIDERS, " EFA , Sockets@lo,\r"))
            .devices().stream().map(DeviceInfo::name).toList());
  }
}
