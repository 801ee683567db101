package org.hotverbs.channel;

import static org.hotverbs.channel.Hosts.assertFails;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.hotverbs.standin.SysfsTree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The devices that programs borrow, and the settings that go with them. */
class LendingTest {
  private static final String GID_OF_ADDRESS = "0000:0000:0000:0000:0000:ffff:7f00:004d";

  @TempDir Path sysfs;

  private DeviceManager host(String ports) {
    return DeviceManager.open(
        Settings.of(Map.of(Settings.SYSFS, sysfs.toString(), Settings.LENT_PORTS, ports)));
  }

  private static InetAddress address() throws IOException {
    return InetAddress.getByName("127.0.0.77");
  }

  private void addNic(int unit, String gid) throws IOException {
    String port = "class/infiniband/mlx5_" + unit + "/ports/1/";
    new SysfsTree(sysfs)
        .file("class/infiniband_verbs/uverbs" + unit + "/ibdev", "mlx5_" + unit)
        .file(port + "state", "4: ACTIVE")
        .file(port + "link_layer", "Ethernet")
        .file(port + "gids/0", gid);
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
    addNic(0, GID_OF_ADDRESS);
    try (DeviceManager host = host("any")) {
      assertFails(
          UNAVAILABLE,
          "mlx5_0 has the same address and takes UDP port 4791",
          () -> host.borrowDevice(address(), true));
      assertEquals("lent0", host.borrowDevice(address(), false).device());
    }
  }

  @Test
  void aDeviceThatIsAddedOnANicsPortGetsAWarning() throws IOException {
    addNic(0, GID_OF_ADDRESS);
    try (DeviceManager host = host("any");
        Warnings warnings = new Warnings("org.hotverbs.manager")) {
      host.add("soft1", new InetSocketAddress(address(), 4791));
      assertTrue(
          warnings.lines.stream().anyMatch(it -> it.startsWith("soft1 may hear nothing: mlx5_0")),
          warnings.lines::toString);
    }
  }

  @Test
  void aNicWithOnlyLinkLocalGidsIsNotTheDefaultBesideABetterOne(@TempDir Path dev)
      throws IOException {
    addNic(0, "fe80:0000:0000:0000:0000:0000:0000:0001");
    addNic(1, GID_OF_ADDRESS);
    new SysfsTree(dev).file("infiniband/uverbs0", "").file("infiniband/uverbs1", "");
    Settings settings =
        Settings.of(Map.of(Settings.SYSFS, sysfs.toString(), Settings.DEV, dev.toString()));
    try (DeviceManager host = DeviceManager.open(settings, List.of(new AnyDeviceDriver()))) {
      assertEquals(List.of("mlx5_0", "mlx5_1", "soft0"), names(host));
      assertEquals("mlx5_1", host.defaultDevice().name());
    }
  }

  /**
   * Serves each device with a software device's session, and leaves its ports as sysfs has them.
   */
  private static final class AnyDeviceDriver implements Driver {
    @Override
    public String name() {
      return "any";
    }

    @Override
    public int bid(DeviceInfo device) {
      return GENERIC_BID;
    }

    @Override
    public Session newSession(DeviceInfo device) {
      Session soft =
          new SoftDriver()
              .newSession(
                  DeviceInfo.builder(device.name(), DeviceInfo.Subsystem.SOFTWARE)
                      .attribute(DeviceInfo.ADDRESS, "127.0.0.1")
                      .attribute(DeviceInfo.UDP_PORT, "0")
                      .build());
      return (Session)
          Proxy.newProxyInstance(
              Session.class.getClassLoader(),
              new Class<?>[] {Session.class},
              (proxy, method, arguments) ->
                  method.getName().equals("describe")
                      ? arguments[0]
                      : method.invoke(soft, arguments));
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
    "hotverbs.upgrade, rdma, auto",
    "hotverbs.upgrade.bypass, 1, true or false",
    "hotverbs.fabric.return.millis, 5, 100 ms"
  })
  void aBadSettingIsNamedWithWhatItTakes(String key, String value, String words) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> Settings.of(Map.of(key, value)))
            .getMessage();
    assertTrue(message.contains(key + "=" + value) && message.contains(words), message);
  }
}
