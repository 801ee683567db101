package org.hotverbs.shell.health;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.discovery.Netdev;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.standin.SysfsTree;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
  private static final String PORT = "sys/class/infiniband/mlx5_0/ports/1/";

  @TempDir Path root;
  private SysfsTree tree;
  private List<Netdev> netdevs = List.of();

  @BeforeEach
  void describeAHost() throws IOException {
    tree =
        new SysfsTree(root)
            .file(
                "self/limits",
                "Max locked memory         unlimited            unlimited            bytes")
            .file("self/status", "CapEff:\t0000000000000000");
  }

  private void addDevice() throws IOException {
    tree.file("sys/class/infiniband_verbs/uverbs0/ibdev", "mlx5_0")
        .file(PORT + "state", "4: ACTIVE")
        .file(PORT + "link_layer", "Ethernet")
        .file(PORT + "gids/0", "0000:0000:0000:0000:0000:ffff:0a00:0005")
        .file(PORT + "gid_attrs/ndevs/0", "eth2")
        .file(PORT + "counters/symbol_error", "3");
  }

  private List<String> examine(Doctor.Watch watch) throws Exception {
    try (DeviceManager manager =
        DeviceManager.open(
            Settings.of(Map.of(Settings.SYSFS, root + "/sys", Settings.DEV, root + "/dev")))) {
      return new Doctor(manager, root.resolve("self"), () -> netdevs)
          .examine(watch).stream()
              .map(it -> it.severity() + " " + it.problem() + " | " + it.fix())
              .toList();
    }
  }

  private void assertFound(String pattern, Doctor.Watch watch) throws Exception {
    List<String> findings = examine(watch);
    assertEquals(
        1, findings.stream().filter(it -> it.matches(pattern)).count(), findings::toString);
  }

  private void assertFound(String pattern) throws Exception {
    assertFound(pattern, () -> {});
  }

  @Test
  void aHostWithNoDeviceIsToldOfSoftRoce() throws Exception {
    assertFound("NOTE the kernel has no RDMA device.* \\| .*rdma link add.*");
  }

  private static Netdev netdev(String name, String mac, long mtu, String state, long drops) {
    return new Netdev(name, mac, mtu, null, state, drops, 0);
  }

  @Test
  void theInterfacesThatCouldCarrySoftRoceAreNamed() throws Exception {
    netdevs =
        List.of(
            netdev("eth0", "02:00:00:00:00:01", 1500, "up", 0),
            netdev("eth1", "02:00:00:00:00:02", 1500, "down", 0),
            netdev("tun0", null, 1500, "up", 0));
    assertFound("NOTE .*INTERFACE' with one of these: eth0");
  }

  @Test
  void anInterfaceThatDropsPacketsNowIsNamed() throws Exception {
    addDevice();
    netdevs = List.of(netdev("eth2", null, 1500, "up", 40));
    assertTrue(examine(() -> {}).stream().noneMatch(it -> it.contains("eth2")));
    assertFound(
        "WARNING eth2, the interface of port 1 of mlx5_0, is losing packets: drops \\+2, errors \\+0 .*",
        () -> netdevs = List.of(netdev("eth2", null, 1500, "up", 42)));
  }

  @Test
  void anInterfaceWhoseMtuHasBeenLoweredIsNamed() throws Exception {
    netdevs = List.of(netdev("lo", null, 4160, "unknown", 0));
    assertTrue(examine(() -> {}).stream().noneMatch(it -> it.startsWith("ERROR")));
    netdevs = List.of(netdev("lo", null, 4159, "unknown", 0));
    assertFound(
        "ERROR lo, the interface of port 1 of soft0, has an MTU of 4159.*raise it to 4160.*");
  }

  @Test
  void aSoundPortWithOldErrorsLeavesOnlyItsMissingNode() throws Exception {
    addDevice();
    String node = root + "/dev/infiniband/uverbs0";
    assertEquals(
        List.of(
            "ERROR mlx5_0 has no driver: "
                + node
                + " is missing | in a container, pass it in, as with '--device "
                + node
                + "'; on a host, mount /dev as a devtmpfs"),
        examine(() -> {}));
  }

  @ParameterizedTest
  @CsvSource({"65536, 0, ERROR", "65536, 4000, WARNING", "8388608, 0, WARNING"})
  void aLowMemlockLimitIsNamed(long bytes, String capabilities, String severity) throws Exception {
    addDevice();
    tree.file("self/limits", "Max locked memory  " + bytes + "  unlimited  bytes")
        .file("self/status", "CapEff:\t" + capabilities);
    assertFound(severity + " the memlock limit is only " + bytes / 1024 + " KiB.*ulimit -l.*");
  }

  @Test
  void portsThatCannotReachOthersAreNamed() throws Exception {
    addDevice();
    tree.file(PORT + "gids/0", "fe80:0000:0000:0000:0000:0000:0000:0001");
    assertFound(
        "ERROR port 1 of mlx5_0 has only link-local GIDs.*'ip address add ADDRESS/PREFIX dev eth2'");
    tree.file(PORT + "state", "1: DOWN");
    assertFound("ERROR port 1 of mlx5_0 is down.*'ip link set eth2 up'.*");
    tree.file(PORT + "gid_attrs/ndevs/0", "x;reboot");
    assertFound(".*'ip link set INTERFACE up'.*");
    tree.file(PORT + "state", "2: INIT").file(PORT + "link_layer", "InfiniBand");
    assertFound("ERROR .*no subnet manager.*opensm.*");
  }

  @Test
  void countersThatRiseOrAreStuckAreNamed() throws Exception {
    addDevice();
    tree.file(PORT + "counters/link_downed", "255").file(PORT + "counters/port_rcv_errors", "255");
    assertFound(
        "WARNING counters are stuck .*: link_downed \\| run 'perfquery -R -C mlx5_0 -P 1'.*");
    assertFound(
        "ERROR error counters are rising on port 1 of mlx5_0: symbol_error \\+6 \\| reseat.*",
        () -> assertDoesNotThrow(() -> tree.file(PORT + "counters/symbol_error", "9")));
  }
}
