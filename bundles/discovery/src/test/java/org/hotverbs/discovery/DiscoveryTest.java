package org.hotverbs.discovery;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiscoveryTest {
  private static final String ZEROS = "0000:0000:0000:0000:0000:0000:0000:0000";
  private static final String LINK_LOCAL = "fe80:0000:0000:0000:0a7f:bcff:fe45:ef01";
  private static final String IPV4 = "0000:0000:0000:0000:0000:ffff:0a00:0005";

  @TempDir Path root;

  private Discovery discovery() {
    return new Discovery(root.resolve("sys"), root.resolve("dev"));
  }

  private Path file(String path, String text) throws IOException {
    Path file = root.resolve(path);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text + "\n");
  }

  private Path attribute(String path, String text) throws IOException {
    return file("sys/class/infiniband/" + path, text);
  }

  private void gid(int index, String address, String type) throws IOException {
    attribute("a/ports/1/gids/" + index, address);
    attribute("a/ports/1/gid_attrs/types/" + index, type);
    attribute("a/ports/1/gid_attrs/ndevs/" + index, "eth2");
  }

  private PortInfo firstPort() {
    return discovery().scan().get(0).ports().get(0);
  }

  @Test
  void aHostWithoutRdmaHasNoDevices() {
    assertEquals(List.of(), discovery().scan());
  }

  @Test
  void readsADeviceWithItsPciFunction() throws IOException {
    attribute("a/node_guid", "0a7f:bc12:45ef:d23b");
    attribute("a/fw_ver", " 14.28.2006\r");
    attribute("a/device/vendor", "0x15b3");
    attribute("a/device/device", "0x1015");
    attribute("a/device/numa_node", "1");
    attribute("a/device/uevent", "DRIVER=mlx5_core\r\nPCI_SLOT_NAME=0000:82:00.0");
    attribute("a/ports/1/state", "4: ACTIVE");
    attribute("a/ports/1/rate", "2.5 Gb/sec (1X SDR)");
    attribute("a/ports/1/lid", "0x3a4");

    DeviceInfo device = discovery().scan().get(0);
    assertEquals("14.28.2006", device.firmware());
    assertEquals(new PciInfo("0000:82:00.0", 0x15b3, 0x1015, "mlx5_core"), device.pci());
    assertEquals(1, device.numaNode());
    assertEquals(
        List.of(new PortInfo(1, PortInfo.State.ACTIVE, null, null, 2.5, 0x3a4, null, List.of())),
        device.ports());
  }

  @Test
  void oddFilesAndDevicesHideNothing() throws IOException {
    attribute("a/fw_ver", "");
    attribute("a/device/numa_node", "-1");
    attribute("a/ports/1/state", "garbled");
    attribute("a/ports/1/gids/0", "not a gid");
    attribute("a/ports/notes", "");
    // Like a sysfs attribute that answers EINVAL, this is a regular file whose read fails.
    Files.createSymbolicLink(
        root.resolve("sys/class/infiniband/a/ports/1/rate"), Path.of("/proc/self/mem"));
    Files.createSymbolicLink(root.resolve("sys/class/infiniband/b"), Path.of("nowhere"));
    attribute("c/ports", "a file");

    List<DeviceInfo> devices = discovery().scan();
    assertEquals(List.of("a", "c"), devices.stream().map(DeviceInfo::name).toList());
    assertNull(devices.get(0).firmware());
    assertNull(devices.get(0).boardId());
    assertNull(devices.get(0).numaNode());
    assertEquals(
        List.of(new PortInfo(1, PortInfo.State.UNKNOWN, null, null, null, null, null, List.of())),
        devices.get(0).ports());
  }

  @Test
  void countersThatCannotBeReadAreLeftOut() throws IOException {
    attribute("a/ports/1/counters/symbol_error", "N/A (no PMA)");
    attribute("a/ports/1/counters/port_rcv_data", "18446744073709551615");
    attribute("a/ports/1/hw_counters/out_of_buffer", "3");
    attribute("a/ports/1/hw_counters/lifespan", "10");
    assertEquals(Map.of("port_rcv_data", -1L, "out_of_buffer", 3L), discovery().counters("a", 1));
    assertEquals(Map.of(), discovery().counters("a", 2));
  }

  @Test
  void theDefaultGidIsRoutableRoceV2AndUnusedSlotsAreDropped() throws IOException {
    gid(0, LINK_LOCAL, Gid.ROCE_V1);
    gid(1, LINK_LOCAL, Gid.ROCE_V2);
    gid(2, IPV4, Gid.ROCE_V1);
    gid(3, IPV4, Gid.ROCE_V2);
    attribute("a/ports/1/gids/4", ZEROS);
    attribute("a/ports/1/gids/10", "fe80" + ZEROS.substring(4));

    assertEquals(
        List.of(
            "fe80::a7f:bcff:fe45:ef01",
            "fe80::a7f:bcff:fe45:ef01",
            "::ffff:10.0.0.5",
            "::ffff:10.0.0.5"),
        firstPort().gids().stream().map(gid -> gid.address().toString()).toList());
    assertEquals(3, firstPort().defaultGid().orElseThrow().index());
  }

  @Test
  void aContainerListsDevicesWhoseNodesItLacks() throws IOException {
    for (int i = 0; i < 4; i++) {
      attribute("mlx5_" + i + "/fw_ver", "1");
      file("sys/class/infiniband_verbs/uverbs" + i + "/ibdev", "mlx5_" + i);
    }
    file("dev/infiniband/uverbs0", "");
    file("dev/infiniband/uverbs2", "");

    List<DeviceInfo> devices = discovery().scan();
    assertEquals(4, devices.size());
    assertNull(devices.get(0).obstacle());
    assertNull(devices.get(2).obstacle());
    assertTrue(devices.get(1).obstacle().contains("dev/infiniband/uverbs1 is missing"));
    assertTrue(devices.get(3).obstacle().contains("dev/infiniband/uverbs3 is missing"));
  }

  @Test
  void aRenamedDeviceKeepsItsIdentity() throws IOException {
    Path folder = attribute("a/node_guid", "1").getParent();
    attribute("b/node_guid", "1");
    List<DeviceInfo> before = discovery().scan();
    Files.move(folder, folder.resolveSibling("z"));
    assertEquals(
        Discovery.identityOf(before.get(0)), Discovery.identityOf(discovery().scan().get(1)));
    assertNotEquals(Discovery.identityOf(before.get(0)), Discovery.identityOf(before.get(1)));
  }

  @Test
  void aKnownAddressTableIsReadAgainWhenThePortChangesState() throws IOException {
    attribute("a/ports/1/state", "1: DOWN");
    List<DeviceInfo> known = discovery().scan();
    gid(0, IPV4, Gid.ROCE_V2);
    assertEquals(List.of(), discovery().scan(known).get(0).ports().get(0).gids());
    attribute("a/ports/1/state", "4: ACTIVE");
    assertEquals(1, discovery().scan(known).get(0).ports().get(0).gids().size());
  }

  @Test
  void anIpoibInterfaceBelongsToItsPort() throws IOException {
    attribute("a/ports/1/state", "4: ACTIVE");
    attribute("a/device/net/ib0/dev_port", "0");
    attribute("a/device/net/ib1/dev_port", "1");
    assertEquals(Set.of("ib0"), discovery().interfacesOf(discovery().scan().get(0), firstPort()));
  }

  @Test
  void theHostIsDescribed() {
    assertEquals(Optional.of("lo"), Host.interfaceWith(InetAddress.getLoopbackAddress()));
    Netdev loopback =
        Host.netdevs().stream().filter(it -> it.name().equals("lo")).findFirst().orElseThrow();
    assertEquals(
        assertDoesNotThrow(() -> NetworkInterface.getByName("lo").getMTU()).longValue(),
        loopback.mtu());
    assertNull(loopback.mac());
    assertTrue(Host.summary().matches("Linux .+, \\d+ x .*, \\d+ GiB"), Host.summary());
  }

  @Test
  void onlyUeventsOfRdmaDevicesCount() {
    assertTrue(
        Uevents.concernsRdma(
            "remove@/x\0ACTION=remove\0SUBSYSTEM=infiniband_verbs\0"
                .getBytes(StandardCharsets.US_ASCII)));
    for (String subsystem : List.of("ubcore", "uburma")) {
      assertTrue(
          Uevents.concernsRdma(
              ("add@/x\0SUBSYSTEM=" + subsystem + "\0").getBytes(StandardCharsets.US_ASCII)));
    }
    assertFalse(
        Uevents.concernsRdma(
            "add@/x\0ACTION=add\0SUBSYSTEM=block\0".getBytes(StandardCharsets.US_ASCII)));
  }
}
