package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.kernel.Lab;
import org.hotverbs.kernel.Program;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The driver against a device of its own whose name, addresses and link change. */
class DeviceChangesInGuest {
  private static final Gid FIRST = DriverRig.ipv4(1, 0x0a4f0001);
  private static final String ADD_DEVICE = "rdma link add spare type rxe netdev spare0";

  @BeforeEach
  void plugIn() {
    Program.run("ip link add spare0 type dummy");
    Program.run("ip address add 10.79.0.1/32 dev spare0");
    Program.run("ip link set spare0 up");
    Program.run(ADD_DEVICE);
  }

  @AfterEach
  void unplug() {
    // This blocks for as long as anything of the device is open.
    Program.run("rdma link delete spare");
    Program.run("ip link delete spare0");
  }

  @Test
  void theSourceAddressIsFollowedToAnotherIndex() throws Exception {
    try (DriverRig rig = new DriverRig(new RxeDriver(), "spare", FIRST)) {
      long one = rig.queuePair();
      long other = rig.queuePair();
      Program.run("ip address delete 10.79.0.1/32 dev spare0");
      awaitGid(1, "0000:0000");
      String refusal =
          assertThrows(RdmaException.class, () -> rig.connect(one, other)).getMessage();
      assertTrue(refusal.contains("address=::ffff:10.79.0.1"), refusal);

      Program.run("ip address add 10.79.0.2/32 dev spare0");
      awaitGid(1, "0a4f:0002");
      Program.run("ip address add 10.79.0.1/32 dev spare0");
      awaitGid(2, "0a4f:0001");
      rig.connect(one, other);
      rig.exchange(one, other);
    }
  }

  @Test
  void connectsOverIpv6() throws Exception {
    Program.run("ip address add fd00:79::1/64 dev spare0 nodad");
    awaitGid(2, "0000:0001");
    try (DriverRig rig =
        new DriverRig(
            new RxeDriver(),
            "spare",
            new Gid(2, GidAddress.of(InetAddress.getByName("fd00:79::1")), Gid.ROCE_V2, null))) {
      long one = rig.queuePair();
      long other = rig.queuePair();
      rig.connect(one, other);
      rig.exchange(one, other);
    }
  }

  @Test
  void aLinkThatGoesDownWakesTheManager() throws Exception {
    try (DriverRig rig = new DriverRig(new RxeDriver(), "spare", FIRST)) {
      CountDownLatch woken = new CountDownLatch(1);
      rig.session.drainEvents(rig, woken::countDown);
      rig.events.clear();
      Program.run("ip link set spare0 down");
      assertTrue(woken.await(DriverRig.PATIENCE.toSeconds(), TimeUnit.SECONDS));
      rig.session.drainEvents(rig, () -> {});
      assertEquals(Set.of("port 1"), Set.copyOf(rig.events));
    }
  }

  @Test
  void theAdviceOnTheMtuWorks() throws Exception {
    try (DriverRig rig = new DriverRig(new RxeDriver(), "spare", FIRST)) {
      long queuePair = rig.queuePair();
      String refusal =
          assertThrows(
                  IllegalArgumentException.class,
                  () ->
                      rig.session.connect(
                          queuePair,
                          rig.session.address(queuePair),
                          ConnectOptions.builder().mtu(4096).build(),
                          0))
              .getMessage();
      Program.run(refusal.substring(refusal.indexOf("ip link set spare0 mtu")));
      DeviceInfo described = rig.session.describe(rig.info);
      assertEquals(4096, described.ports().get(0).mtu());
      assertEquals("4200", described.attributes().get("parent_mtu"));
    }
  }

  @Test
  void aDeviceIsFoundAfterBeingRenamedOrAddedAgain() throws Exception {
    new DriverRig(new RxeDriver(), "spare", FIRST).close();
    Program.run("rdma dev set spare name renamed");
    new DriverRig(new RxeDriver(), "renamed", FIRST).close();
    Program.run("rdma link delete renamed");
    Program.run(ADD_DEVICE);
    try (DriverRig rig = new DriverRig(new RxeDriver(), "spare", FIRST)) {
      long one = rig.queuePair();
      long other = rig.queuePair();
      rig.connect(one, other);
      rig.exchange(one, other);
    }
  }

  @Test
  void anotherHostsDeviceOfTheSameNameIsNotOpened() {
    Session session =
        new RxeDriver()
            .newSession(
                DriverRig.describe("spare").toBuilder().nodeGuid("0002:c903:00f9:bfa0").build());
    String refusal = assertThrows(RdmaException.class, session::open).getMessage();
    assertTrue(refusal.contains("this host has no such device"), refusal);
  }

  @Test
  void aRegistrationPastTheMemlockLimitStatesBothSizes() {
    List<String> command =
        new ArrayList<>(
            List.of("prlimit", "--memlock=262144", "setpriv", "--bounding-set=-ipc_lock"));
    command.addAll(Lab.java(RegisterOneMebibyte.class));
    Program limited = Program.start(command);
    assertEquals(1, limited.finish(Duration.ofMinutes(2)), limited::toString);
    assertTrue(
        limited.output().contains("length=1048576 memlock=262144")
            && limited.output().contains("ulimit -l"),
        limited::toString);
  }

  /** Runs in a process that may lock less than that. */
  public static final class RegisterOneMebibyte {
    private RegisterOneMebibyte() {}

    public static void main(String[] arguments) throws Exception {
      try (DriverRig rig = new DriverRig(new RxeDriver(), "spare", FIRST)) {
        rig.session.register(rig.context, ByteBuffer.allocateDirect(1 << 20), Set.of());
      }
    }
  }

  private static void awaitGid(int index, String ending) {
    await()
        .atMost(DriverRig.PATIENCE)
        .until(
            () -> DriverRig.sysfs("spare", "ports/1/gids/" + index), gid -> gid.endsWith(ending));
  }
}
