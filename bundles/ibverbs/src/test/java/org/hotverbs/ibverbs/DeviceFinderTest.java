package org.hotverbs.ibverbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.hotverbs.ibverbs.DeviceFinder.Listed;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeviceFinderTest {
  private static final String GUID = "8000:0000:0000:000a";
  private static final Listed FIRST = new Listed(1, "mlx5_0", "uverbs0", 0x800000000000000aL);
  private static final Listed SECOND = new Listed(2, "mlx5_1", "uverbs1", 0xb);

  @Test
  void aDeviceIsFoundUnderTheNameThatAnotherOnceHad() {
    assertEquals(
        Optional.of(FIRST),
        DeviceFinder.choose(List.of(SECOND, FIRST), described("mlx5_1", GUID, "uverbs0").build()));
  }

  @Test
  void anotherHostsDescriptionMatchesNothing() {
    assertEquals(
        Optional.empty(),
        DeviceFinder.choose(
            List.of(FIRST), described("mlx5_0", "0000:0000:0000:000c", "uverbs0").build()));
    assertEquals(
        Optional.empty(),
        DeviceFinder.choose(
            List.of(FIRST), described("mlx5_0", null, "uverbs0").node(null).build()));
  }

  @Test
  void theDeviceFileDecidesBetweenEqualGuids() {
    Listed twin = new Listed(3, "vlan", "uverbs2", FIRST.guid());
    assertEquals(
        Optional.of(twin),
        DeviceFinder.choose(List.of(FIRST, twin), described("mlx5_0", GUID, "uverbs2").build()));
    assertEquals(
        Optional.empty(),
        DeviceFinder.choose(List.of(FIRST, twin), described("other", GUID, "uverbs9").build()));
  }

  @Test
  void aProviderIsBlamedOnlyIfTheKernelHasTheDevice(@TempDir Path kernel) throws IOException {
    DeviceInfo device =
        described("mlx5_0", GUID, "uverbs0")
            .pci(new PciInfo(null, 0x15b3, 0x1017, "mlx5_core"))
            .build();
    String absent = DeviceFinder.notListed(device, new Quirks() {}, kernel).getMessage();
    assertTrue(absent.contains("this host has no such device"), absent);

    Files.writeString(
        Files.createDirectory(kernel.resolve("mlx5_0")).resolve("node_guid"), GUID + "\n");
    String present = DeviceFinder.notListed(device, new Quirks() {}, kernel).getMessage();
    assertTrue(
        present.contains("a provider for mlx5_core") && present.contains("ibverbs-providers"),
        present);
  }

  @Test
  void iwarpIsRefusedBeforeTheLibraryIsAsked() {
    DeviceInfo device =
        described("siw0", GUID, "uverbs0").attribute("node_type", "4: RNIC").build();
    RdmaException refusal =
        assertThrows(RdmaException.class, () -> DeviceFinder.open(null, device, new Quirks() {}));
    assertEquals(RdmaException.Kind.UNSUPPORTED, refusal.kind());
    assertTrue(refusal.getMessage().contains("RDMA CM"), refusal.getMessage());
  }

  private static DeviceInfo.Builder described(String name, String guid, String node) {
    return DeviceInfo.builder(name, DeviceInfo.Subsystem.INFINIBAND)
        .nodeGuid(guid)
        .node(Path.of("/dev/infiniband", node));
  }
}
