package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.DeviceEvent.Kind;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * A port's link, MTU and addresses change under a manager that only the kernel's events can tell.
 */
class PortsInGuest {
  private final SpareDevice spare = new SpareDevice();
  private DeviceManager manager;
  private Listener events;
  private RdmaDevice device;

  @BeforeEach
  void start() {
    spare.plugIn();
    manager = Managers.with(new RxeDriver());
    events = new Listener(manager);
    device = manager.device("spare");
  }

  @AfterEach
  void stop() {
    manager.close();
    spare.close();
  }

  @Test
  void aLinkThatFlapsLeavesOtherDevicesAlone() {
    Connection own = Connection.open(device, device);
    Writes elsewhere = new Writes(Connection.open(manager.device("rxe0"), manager.device("rxe1")));
    elsewhere.awaitProgress();

    Program.run("ip link set spare0 down");
    assertEquals(1, events.expect(Kind.PORT_DOWN, "spare").port());
    assertFalse(port().isActive());
    elsewhere.awaitProgress();

    Program.run("ip link set spare0 up");
    assertEquals(1, events.expect(Kind.PORT_UP, "spare").port());
    assertTrue(port().isActive());
    elsewhere.awaitProgress();
    assertEquals(List.of(), elsewhere.stop());
    own.exchange();

    assertEquals(
        List.of(Kind.PORT_DOWN, Kind.PORT_UP),
        events.about("spare").stream()
            .map(DeviceEvent::kind)
            .filter(kind -> kind != Kind.GIDS_CHANGED)
            .toList());
    assertEquals(List.of(), events.about("rxe0"));
    assertEquals(List.of(), events.about("rxe1"));
  }

  @Test
  void aLargerMtuIsReportedAndCanBeUsed() {
    Connection connection = Connection.open(device, device);
    Program.run("ip link set spare0 mtu 9000");
    assertEquals(
        "the MTU went from 1024 to 4096", events.expect(Kind.MTU_CHANGED, "spare").detail());
    assertEquals(4096, port().mtu());
    connection.exchange();
    connection.connect(End.patient().mtu(4096)).exchange();
  }

  @Test
  void aContextFollowsItsAddressToAnotherIndex() throws IOException {
    GidAddress address = GidAddress.of(InetAddress.getByName("10.79.0.1"));
    End one = End.open(device, 16_384);
    End other = End.open(device, 16_384);
    assertEquals(List.of(1), indexesOf(address));

    Program.run("ip address delete 10.79.0.1/32 dev spare0");
    events.expect(Kind.GIDS_CHANGED, "spare");
    Program.run("ip address add 10.79.0.2/32 dev spare0");
    events.expect(Kind.GIDS_CHANGED, "spare");
    Program.run("ip address add 10.79.0.1/32 dev spare0");
    await().atMost(DriverRig.PATIENCE).until(() -> indexesOf(address).equals(List.of(2)));

    new Connection(one, other).connect(End.patient()).exchange();
    assertEquals(address, VerbsEndpoint.from(one.queuePair().address()).gid());
  }

  @Test
  void anAddressLeadsToItsDevice() throws IOException {
    assertEquals("rxe0", manager.deviceFor(InetAddress.getByName("10.77.0.1")).name());
    assertEquals("rxe1", manager.deviceFor(InetAddress.getByName("10.77.0.2")).name());
    assertThrows(RdmaException.class, () -> manager.deviceFor(InetAddress.getByName("10.77.0.3")));
  }

  private PortInfo port() {
    return device.info().ports().get(0);
  }

  private List<Integer> indexesOf(GidAddress address) {
    return port().gids().stream()
        .filter(gid -> gid.address().equals(address))
        .map(Gid::index)
        .toList();
  }
}
