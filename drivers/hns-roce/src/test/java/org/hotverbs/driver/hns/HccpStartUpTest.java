package org.hotverbs.driver.hns;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Obstacle;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.standin.SysfsTree;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.AscendStandIn.Condition;
import org.hotverbs.standin.ascend.StandInNpu;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Opening an NPU, and each thing that can be in the way. */
class HccpStartUpTest extends HccpTestBase {
  private static final String NPU = AscendStandIn.DEVICE;

  @Test
  void theDeviceHasTheAddressAndTheStateOfItsPort() throws IOException {
    start(standIn.settings());
    PortInfo port = manager.device(NPU).info().ports().get(0);
    assertTrue(port.isActive());
    assertEquals(InetAddress.getByName("192.0.2.16"), port.gids().get(0).address().toInetAddress());

    standIn.set(Condition.PORT_DOWN, 1);
    manager.rescan();

    DeviceInfo down = manager.device(NPU).info();
    assertTrue(Obstacle.of(down, down.ports().get(0)).orElseThrow().fix().contains("hccn_tool"));
  }

  @ParameterizedTest
  @CsvSource({
    "PORT_DOWN, 1, port is down: run 'hccn_tool -i 3 -link -g'",
    "NO_ADDRESS, 1, has no IP address: run 'hccn_tool -i 3 -ip",
    "NO_LITE, 1, (no lite support): install a newer driver",
    "OLD_SERVICE, 1, firmware that go with CANN 8.5",
    "HCCL, 1, 'HCCL, or another user of HCCP in this process'",
    "HCCL, 2, 'HCCL, or another user of HCCP in this process'",
    "HCCL, 3, 'HCCL, or another user of HCCP in this process'"
  })
  void anObstacleIsNamedAndTheNextScanAfterItHasGoneBinds(
      Condition condition, int value, String reason) throws IOException {
    standIn.set(condition, value);
    start(standIn.settings());
    assertReason(NPU, reason);
    // Another scan may be trying just now.
    await().untilAsserted(() -> assertEquals(0, standIn.call("open_things")));

    standIn.set(condition, 0);
    manager.rescan();

    assertNull(manager.status(NPU).reason());
  }

  @ParameterizedTest
  @CsvSource({"0,", "2, another user of HCCP"})
  void aBusyServiceIsAskedAgainForItsAddresses(int hccl, String reason) throws IOException {
    standIn.set(Condition.HCCL, hccl);
    standIn.set(Condition.BUSY_CALLS, 3);
    start(standIn.settings());

    assertEquals(0, standIn.read(Condition.BUSY_CALLS));
    if (reason == null) {
      assertNull(manager.status(NPU).reason());
    } else {
      assertReason(NPU, reason);
    }
  }

  @Test
  void aCannBefore85IsRefused() throws IOException {
    start(standIn.settingsForCann("old", "-DBEFORE_8_5"));

    assertReason(NPU, "older than 8.5");
  }

  @Test
  void aMissingLibraryIsNamedWithWhereItWasLookedFor() throws IOException {
    Map<String, String> settings = new HashMap<>(standIn.settings());
    settings.put(Installation.CANN_SETTING, "/nowhere");
    start(settings);
    assertReason(NPU, "set hotverbs.hns-roce.cann (/nowhere/lib64/libruntime.so: ");

    settings.remove(Installation.CANN_SETTING);
    manager.rescan();

    assertReason(
        NPU, "/usr/local/Ascend/cann/lib64/libruntime.so or /usr/local/Ascend/ascend-toolkit");
  }

  @Test
  void aBadMtuIsNamed() throws IOException {
    Map<String, String> settings = new HashMap<>(standIn.settings());
    settings.put(Installation.MTU_SETTING, "9000");
    start(settings);

    assertReason(NPU, "hotverbs.hns-roce.mtu must be 1024, 2048 or 4096, not '9000'");
  }

  @Test
  void anNpuThatCannHidesIsLeftAlone() throws IOException {
    new SysfsTree(sysfs).pciFunction("bus/pci/devices/0000:c2:00.0", 0x19e5, 0xd802);
    start(standIn.settings());

    assertReason("ascend_0000:c2:00.0", "check ASCEND_RT_VISIBLE_DEVICES");
    assertNull(manager.status(NPU).reason());
  }

  @Test
  void anotherCopyOfCannMayNotTakeOver() throws IOException {
    Map<String, String> settings = new HashMap<>(standIn.settings());
    start(settings);
    settings.putAll(standIn.settingsForCann("copy", "-DCOPY"));

    String refusal =
        assertThrows(RdmaException.class, () -> manager.swap(NPU, "hns-roce")).getMessage();

    assertTrue(refusal.contains("another copy of libra"), refusal);
  }

  @Test
  void aControlPlaneThatDeclinesLeavesTheNpuToHccp() throws IOException {
    manager = AscendConformanceTest.start(sysfs, standIn.settings(), function -> Optional.empty());

    assertTrue(isOnHccp());
  }

  @Test
  void aControlPlaneThatComesLaterGetsTheNpuOnceNobodyUsesIt() throws IOException {
    List<AscendControlPlane> planes = new CopyOnWriteArrayList<>();
    AscendStandIn.plugInto(sysfs);
    manager =
        DeviceManager.open(
            Settings.of(Map.of(Settings.SYSFS, sysfs.toString())),
            List.of(new HnsRoceDriver(standIn.settings(), planes)));
    StandInNpu plane = new StandInNpu(StandInNpu.DIRECT_PAGE);
    try (RdmaContext inUse = manager.device(NPU).open()) {
      planes.add(plane);
      manager.rescan();
      inUse.allocateOnDevice(1);
    }

    manager.rescan();

    await().ignoreExceptions().untilAsserted(() -> assertFalse(isOnHccp()));
    assertEquals(1, plane.openObjects());
  }

  private boolean isOnHccp() {
    return manager.device(NPU).capabilities().has(Feature.DEVICE_MEMORY);
  }

  private void assertReason(String device, String part) {
    String reason = String.valueOf(manager.status(device).reason());
    assertTrue(reason.contains(part), reason);
  }
}
