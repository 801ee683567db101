package org.hotverbs.driver.urma;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.rdma.urma.Pinning;
import org.hotverbs.standin.SysfsTree;
import org.hotverbs.standin.urma.UrmaStandIn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which libraries and devices the driver takes, and what it says of the others. */
class LibraryTest {
  @TempDir Path root;

  private DeviceManager start(String... options) throws IOException {
    return UrmaConformanceTest.start(root, UrmaStandIn.builtWith(options).settings());
  }

  @ParameterizedTest
  @ValueSource(strings = {"gcc", "aarch64-linux-gnu-gcc"})
  void offsetsAreTheCompilers(String compiler) throws Exception {
    UrmaStandIn.get().sources().assertLayouts(compiler, "urma.h", Abi.class.getDeclaredClasses());
  }

  @ParameterizedTest
  @ValueSource(ints = {2581, 2512})
  void olderGenerationsCarryTraffic(int generation) throws IOException {
    try (DeviceManager manager = start("-DGENERATION=" + generation)) {
      End end = End.open(manager.device(UrmaStandIn.DEVICE), 4096);
      byte[] sent = end.fill(0, 8);
      RemoteRegion own = end.reach(end.memory());
      end.queuePair().connect(end.queuePair().address());
      end.post(new SendBatch().write(1, end.memory(), 0, 8, own, 8));
      end.expect(1, Opcode.WRITE, 8);
      CompletionQueue completions = end.context().createCompletionQueue(64);
      QueuePair messages =
          end.context()
              .urma()
              .createMessageQueuePair(QueuePairOptions.builder(completions).build());
      messages.post(
          new SendBatch()
              .write(2, end.memory(), 8, 8, own, 16)
              .with(end.context().urma().importDestination(messages.address())));
      assertEquals(Status.SUCCESS, Done.take(completions, 1).get(0).status());
      assertArrayEquals(sent, end.bytes(16, 8));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "-DGENERATION=2412, UMDK 24.12",
    "-DGENERATION=2023, 2023 alpha",
    "-DEXTRA_ATTR_BYTES=8, device_attr=504"
  })
  void otherLayoutsAreRefusedByName(String option, String words) throws IOException {
    try (DeviceManager manager = start(option)) {
      String reason = manager.status(UrmaStandIn.DEVICE).reason();
      assertTrue(reason.contains(words), reason);
    }
  }

  @Test
  void longSegmentsAndMissingFeaturesAreRefused() throws IOException {
    try (DeviceManager manager = start("-DEXTRA_SEG_BYTES=8", "-DFEATURES=0")) {
      RdmaContext context = manager.device(UrmaStandIn.DEVICE).open();
      assertTrue(
          assertThrows(RdmaException.class, () -> context.allocate(8))
              .getMessage()
              .contains("seg=56"));
      assertTrue(
          assertThrows(
                  RdmaException.class,
                  () -> context.urma().register(ByteBuffer.allocateDirect(8), Pinning.NON_PINNED))
              .getMessage()
              .contains("NON_PINNED"));
    }
  }

  @Test
  void aLibraryThatTheHostStartedIsLeftRunning() throws IOException {
    UrmaStandIn own = UrmaStandIn.builtWith("-DSTARTED_BY_THE_HOST");
    own.call("urma_init");
    try (DeviceManager manager = start("-DSTARTED_BY_THE_HOST")) {
      assertEquals("urma", manager.status(UrmaStandIn.DEVICE).driver());
    }
    assertEquals(0, own.read(UrmaStandIn.Counter.UNINITS));
  }

  @ParameterizedTest
  @CsvSource({"/nowhere/liburma.so.0, umdk-urma-lib", "libc.so.6, no function urma_init"})
  void aMissingLibraryIsAReason(String library, String words) {
    String reason =
        new UrmaDriver(Map.of(Urma.LIBRARY_SETTING, library)).unavailableReason().orElseThrow();
    assertTrue(reason.contains(words), reason);
  }

  @Test
  void devicesAreListedWithoutTheLibrary() throws IOException {
    new SysfsTree(root.resolve("sys")).file("class/ubcore/bonding_dev_0/driver_name", "ub_agg");
    try (DeviceManager manager =
        UrmaConformanceTest.start(root, Map.of(Urma.LIBRARY_SETTING, "/nowhere"))) {
      assertEquals(
          List.of("bonding_dev_0", "udma0"),
          manager.statuses().stream().map(status -> status.info().name()).toList());
      assertTrue(
          new UrmaDriver()
              .unavailableReason(manager.status("bonding_dev_0").info())
              .orElseThrow()
              .contains("bonding"));
      DeviceStatus status = manager.status("udma0");
      PortInfo port = status.info().ports().get(0);
      assertEquals(List.of("urma"), status.candidates());
      assertEquals(root.resolve("dev/uburma/udma0"), status.info().node());
      assertEquals(
          List.of(0, PortInfo.State.ACTIVE, 4096, 400.0),
          List.of(port.number(), port.state(), port.mtu(), port.rateGbps()));
      assertEquals(
          List.of("2=fd00::2", "5=fd00::5"),
          port.gids().stream().map(gid -> gid.index() + "=" + gid.address()).toList());
    }
  }

  @Test
  void anOldKernelsClassIsRead() throws IOException {
    new SysfsTree(root)
        .file("class/uburma/hns3_udma0/port0/state", "1")
        .file("class/uburma/hns3_udma0/eid3/eid", "0000:0000:0000:0000:0000:ffff:0a00:0001");
    try (DeviceManager manager =
        DeviceManager.open(
            Settings.of(
                Map.of(
                    Settings.SYSFS,
                    root.toString(),
                    Settings.DEV,
                    root.toString(),
                    Settings.SOFTWARE_DEVICES,
                    "")),
            List.of())) {
      Gid eid = manager.status("hns3_udma0").info().ports().get(0).gids().get(0);
      assertEquals("3=::ffff:10.0.0.1", eid.index() + "=" + eid.address());
    }
  }
}
