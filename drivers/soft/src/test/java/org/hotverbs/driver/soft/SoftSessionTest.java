package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import org.hotverbs.driver.soft.packet.Syndrome;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SoftSessionTest {
  private static String failureToOpen(String address, String port) {
    Session session = new SoftDriver().newSession(Host.device(address, port));
    try {
      return assertThrows(RdmaException.class, session::open).getMessage();
    } finally {
      session.detach();
    }
  }

  @Test
  void bidsOnlyForSoftwareDevices() {
    Driver driver =
        ServiceLoader.load(Driver.class).stream()
            .map(ServiceLoader.Provider::get)
            .filter(one -> one.name().equals("soft"))
            .findFirst()
            .orElseThrow();
    assertEquals(Driver.SPECIFIC_BID, driver.bid(Host.device("127.0.0.1", "0")));
    assertEquals(
        Driver.NO_BID,
        driver.bid(DeviceInfo.builder("soft0", DeviceInfo.Subsystem.INFINIBAND).build()));
  }

  @Test
  void describesItsPort() {
    try (Host host = new Host()) {
      PortInfo port = host.device.port(1).orElseThrow();
      assertEquals(4096, port.mtu());
      assertEquals("::ffff:127.0.0.1", port.gids().get(0).address().toString());
      assertEquals(String.format("0200:7f00:0001:%04x", host.port()), host.device.nodeGuid());
      assertEquals(host.port(), host.endpoint(host.queuePair()).lid());
    }
  }

  @Test
  void aTakenPortIsNamedWithTheFix() {
    try (Host host = new Host()) {
      String message = failureToOpen("127.0.0.1", Integer.toString(host.port()));
      assertTrue(
          message.contains("udp_port=" + host.port()) && message.contains("choose another port"),
          message);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "localhost, 0, literal",
    "1.2.3.999, 0, literal",
    "0.0.0.0, 0, peers can send to",
    "::, 0, peers can send to",
    "127.0.0.1, 65536, udp_port=65536",
    "127.0.0.1, x, udp_port=x"
  })
  void anUnusableAddressIsRefused(String address, String port, String expected) {
    String message = failureToOpen(address, port);
    assertTrue(message.contains(expected), message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"::1", "::", "0.0.0.0", "224.0.0.1"})
  void anUnusablePeerIsRefused(String address) throws IOException {
    try (Host host = new Host()) {
      VerbsEndpoint peer =
          new VerbsEndpoint(0, 5, 0, GidAddress.of(InetAddress.getByName(address)), 1024, 1);
      assertThrows(
          IllegalArgumentException.class,
          () -> host.connect(host.queuePair(), peer, 0, Host.DEFAULTS));
    }
  }

  @Test
  void aSnapshotThatLeadsNowhereIsRefused() {
    try (Host host = new Host()) {
      ByteBuffer good = host.session.snapshot().payload("soft", 1);
      long id = good.getLong();
      long root = good.getLong();
      for (Snapshot bad :
          List.of(
              snapshot(2, id, root),
              snapshot(1, -1, root),
              snapshot(1, id, 8),
              snapshot(1, id, host.cq),
              new Snapshot("soft", 1, new byte[3]))) {
        assertThrows(RdmaException.class, () -> host.session.restore(bad));
      }
      assertEquals(root, host.session.snapshot().payload("soft", 1).getLong(8));
    }
  }

  private static Snapshot snapshot(int version, long id, long root) {
    return new Snapshot("soft", version, ByteBuffer.allocate(16).putLong(id).putLong(root).array());
  }

  @Test
  void swapsLeaveNoThreadOrDescriptor() throws IOException {
    new Host().close();
    long before = socketsAndBells();
    try (Host host = new Host()) {
      for (int i = 0; i < 50; i++) {
        host.swap();
      }
    }
    assertEquals(before, socketsAndBells());
    assertEquals(
        List.of(),
        Thread.getAllStackTraces().keySet().stream()
            .map(Thread::getName)
            .filter(name -> name.startsWith("hotverbs-soft"))
            .toList());
  }

  private static long socketsAndBells() throws IOException {
    long count = 0;
    try (var descriptors = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
      for (Path descriptor : descriptors) {
        if (Files.readSymbolicLink(descriptor).toString().matches("socket:.*|.*eventfd.*")) {
          count++;
        }
      }
    }
    return count;
  }

  @ParameterizedTest
  @CsvSource({
    "0, 655360",
    "1, 10",
    "2, 20",
    "3, 30",
    "4, 40",
    "5, 60",
    "12, 640",
    "13, 960",
    "31, 491520"
  })
  void rnrTimersFollowInfiniBand(int code, long micros) {
    assertEquals(micros * 1000, Syndrome.rnrDelayNanos(Syndrome.TYPE_RNR | code));
  }
}
