package org.hotverbs.channel;

import static org.hotverbs.channel.Hosts.assertFails;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.DeviceInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The devices that channels borrow, and the settings that go with them. */
class LendingTest {
  @TempDir Path sysfs;

  private DeviceManager host(String ports) {
    return DeviceManager.open(
        Settings.of(Map.of(Settings.SYSFS, sysfs.toString(), Settings.LENT_PORTS, ports)));
  }

  private static InetAddress address() throws IOException {
    return InetAddress.getByName("127.0.0.77");
  }

  private static List<String> names(DeviceManager host) {
    return host.devices().stream().map(RdmaDevice::name).toList();
  }

  @Test
  void loansShareADeviceWhichGoesWithTheLastAndIsNobodysDefault() throws IOException {
    try (DeviceManager host = host("any")) {
      DeviceLoan first = host.borrowDevice(address(), false);
      DeviceLoan second = host.borrowDevice(address(), false);
      assertEquals(first.device(), second.device());
      assertNotEquals(
          "4791", host.device(first.device()).info().attributes().get(DeviceInfo.UDP_PORT));
      assertEquals("soft0", host.defaultDevice().name());
      first.close();
      first.close();
      assertEquals(List.of("lent0", "soft0"), names(host));
      second.close();
      assertEquals(List.of("soft0"), names(host));
    }
  }

  @Test
  void aDeviceThatWasPulledOutIsLentAnew() throws IOException {
    try (DeviceManager host = host("any")) {
      DeviceLoan old = host.borrowDevice(address(), false);
      host.remove(old.device());
      DeviceLoan next = host.borrowDevice(address(), false);
      old.close();
      assertEquals(List.of(next.device(), "soft0"), names(host));
    }
  }

  @Test
  void aTakenPortIsNamed() throws IOException {
    try (DatagramSocket other = new DatagramSocket(0, address());
        DeviceManager host = host(Integer.toString(other.getLocalPort()))) {
      assertFails(
          UNAVAILABLE,
          other.getLocalPort() + " are all taken",
          () -> host.borrowDevice(address(), false));
      assertFails(UNAVAILABLE, "forbid", () -> host.borrowDevice(address(), true));
      assertEquals(List.of("soft0"), names(host));
    }
  }

  @Test
  void rocesPortIsLeftToANicWithThatAddressEvenIfItHasNoDriver() throws IOException {
    Path port = sysfs.resolve("class/infiniband/mlx5_0/ports/1");
    Files.createDirectories(port.resolve("gids"));
    Files.writeString(port.resolve("state"), "4: ACTIVE\n");
    Files.writeString(port.resolve("link_layer"), "Ethernet\n");
    Files.writeString(port.resolve("gids/0"), "0000:0000:0000:0000:0000:ffff:7f00:004d\n");
    try (DeviceManager host = host("any")) {
      assertFails(
          UNAVAILABLE,
          "mlx5_0 has the same address and takes UDP port 4791",
          () -> host.borrowDevice(address(), true));
      assertEquals("lent0", host.borrowDevice(address(), false).device());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "hotverbs.lent.ports, 5-4, range of UDP ports",
    "hotverbs.lent.ports, 1024-70000, range of UDP ports",
    "hotverbs.fabric.traffic.class, 256, 255",
    "hotverbs.fabric.service.level, -1, whole number",
    "hotverbs.fabric.pkey, 0x10000, 0xffff",
    "hotverbs.fabric.pkey, 0x8000, not 0x8000",
    "hotverbs.fabric.pkey, 8001, as 0x8001",
    "hotverbs.fabric.mtu, 1500, 1024",
    "hotverbs.fabric.fallback, no, true or false",
    "hotverbs.fabric.return.millis, 5, 100 ms"
  })
  void aBadSettingIsNamedWithWhatItTakes(String key, String value, String words) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> Settings.of(Map.of(key, value)))
            .getMessage();
    assertTrue(message.contains(key + "=" + value) && message.contains(words), message);
  }
}
