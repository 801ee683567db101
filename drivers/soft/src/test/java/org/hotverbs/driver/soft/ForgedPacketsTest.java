package org.hotverbs.driver.soft;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.hotverbs.driver.soft.Host.Memory;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Words;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test plays the peer, with a plain socket on loopback. */
class ForgedPacketsTest {
  private static final int PSN = 1000;
  private static final int SEND_FIRST = 0;
  private static final int WRITE_MIDDLE = 7;
  private static final int WRITE_ONLY = 10;
  private static final int READ = 12;
  private static final int FETCH_AND_ADD = 20;
  private static final int CNP = 0x81;

  private final Host host = new Host();
  private final Memory memory = host.memory(64);
  private final long qp = host.queuePair();
  private final int number = host.endpoint(qp).queuePair();
  private DatagramSocket peer;

  @BeforeEach
  void connect() throws IOException {
    peer = new DatagramSocket(0, InetAddress.getByName("127.0.0.1"));
    peer.setSoTimeout((int) Host.PATIENCE.toMillis());
    connect(qp);
  }

  private void connect(long queuePair) {
    host.connect(
        queuePair,
        new VerbsEndpoint(0, 77, PSN, host.endpoint(qp).gid(), 256, 4),
        peer.getLocalPort(),
        Host.DEFAULTS);
  }

  @AfterEach
  void close() {
    peer.close();
    host.close();
  }

  private void sendRaw(DatagramSocket from, byte[] bytes) throws IOException {
    from.send(
        new DatagramPacket(bytes, bytes.length, InetAddress.getByName("127.0.0.1"), host.port()));
  }

  private void send(byte[] packet) throws IOException {
    sendRaw(peer, Datagrams.sealed(packet, peer.getLocalPort(), host.port(), 0xbeef));
  }

  private ByteBuffer answer() throws IOException {
    DatagramPacket in = new DatagramPacket(new byte[8192], 8192);
    peer.receive(in);
    return ByteBuffer.wrap(Arrays.copyOf(in.getData(), in.getLength()));
  }

  private byte[] write(int psn, VerbsRegion region, long offset, int length) {
    return Datagrams.packet(
        WRITE_ONLY,
        number,
        psn,
        Datagrams.remote(region.address() + offset, region.rkey(), length, length));
  }

  private void expectAcknowledgement(int psn, int syndrome) throws IOException {
    ByteBuffer answer = answer();
    assertEquals(
        List.of(17, psn, syndrome),
        List.of((int) answer.get(0), answer.getInt(8) & 0xffffff, (int) answer.get(12)));
  }

  private void expectRefusal(byte[] packet, int syndrome, String cause) throws IOException {
    send(packet);
    expectAcknowledgement(PSN, syndrome);
    assertEquals(ByteBuffer.allocate(64), memory.bytes());
    List<String> events = new ArrayList<>();
    host.session.drainEvents(
        new EventSink() {
          @Override
          public void portChanged(int port) {
            events.add("port");
          }

          @Override
          public void queuePairFailed(int queuePair, String why) {
            events.add(queuePair + " " + why);
          }

          @Override
          public void deviceFailed(String why) {
            events.add(why);
          }
        },
        () -> {});
    assertTrue(
        events.size() == 1
            && events.get(0).startsWith(number + " ")
            && events.get(0).contains(cause),
        events::toString);
  }

  @Test
  void aGoodWriteIsAcknowledgedWithARightCrcWhileNobodyPolls() throws IOException {
    send(write(PSN, memory.remote(), 63, 1));
    byte[] ack = answer().array();
    assertArrayEquals(Datagrams.sealed(ack, host.port(), peer.getLocalPort(), 0), ack);
    assertEquals("1140ffff0000004d010003e81f000001", HexFormat.of().formatHex(ack, 0, 16));
    assertEquals(0x5a, memory.bytes().get(63));
    assertNotEquals(memory.local().address(), memory.remote().address());
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 57, 64, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE})
  void aWriteOutOfBoundsIsRefused(long offset) throws IOException {
    expectRefusal(write(PSN, memory.remote(), offset, 8), 0x62, "key, range");
  }

  @Test
  void aWrongKeyIsRefused() throws IOException {
    expectRefusal(
        write(
            PSN,
            new VerbsRegion(memory.remote().address(), 64, memory.remote().rkey() ^ 1 << 31),
            0,
            8),
        0x62,
        "key");
  }

  @Test
  void aKeyOfAnotherContextIsRefused() throws IOException {
    long other = host.session.openContext(1, host.device.ports().get(0).gids().get(0));
    expectRefusal(
        write(
            PSN, host.register(other, memory.bytes(), EnumSet.allOf(Access.class)).remote(), 0, 8),
        0x62,
        "key");
  }

  @ParameterizedTest
  @EnumSource(Access.class)
  void eachRightIsNeeded(Access missing) throws IOException {
    VerbsRegion region =
        host.register(host.context, memory.bytes(), EnumSet.complementOf(EnumSet.of(missing)))
            .remote();
    expectRefusal(
        switch (missing) {
          case REMOTE_WRITE -> write(PSN, region, 0, 8);
          case REMOTE_READ ->
              Datagrams.packet(
                  READ, number, PSN, Datagrams.remote(region.address(), region.rkey(), 8, 0));
          case REMOTE_ATOMIC -> fetchAndAdd(region, 0);
        },
        0x62,
        "access right");
  }

  private byte[] fetchAndAdd(VerbsRegion region, int offset) {
    return Datagrams.packet(
        FETCH_AND_ADD,
        number,
        PSN,
        ByteBuffer.allocate(28)
            .putLong(region.address() + offset)
            .putInt(region.rkey())
            .putLong(5)
            .array());
  }

  @Test
  void anUnalignedAtomicIsRefused() throws IOException {
    expectRefusal(fetchAndAdd(memory.remote(), 4), 0x61, "invalid");
  }

  @Test
  void moreDataThanTheHeaderDeclaresIsRefused() throws IOException {
    expectRefusal(
        Datagrams.packet(
            WRITE_ONLY,
            number,
            PSN,
            Datagrams.remote(memory.remote().address(), memory.remote().rkey(), 8, 128)),
        0x61,
        "invalid");
  }

  @Test
  void theMiddleOfNoMessageIsRefused() throws IOException {
    expectRefusal(Datagrams.packet(WRITE_MIDDLE, number, PSN, new byte[256]), 0x61, "invalid");
  }

  @ParameterizedTest
  @ValueSource(ints = {0x15, 0x16, 0x17, 0x1c, 0x1d})
  void anOperationThatTheDeviceLacksIsRefusedRatherThanIgnored(int opcode) throws IOException {
    expectRefusal(Datagrams.packet(opcode, number, PSN, new byte[12]), 0x61, "with invalidate");
  }

  @Test
  void onlyAPacketThatMetCongestionIsAnsweredWithANotification() throws IOException {
    peer.setTrafficClass(0x6a);
    send(write(PSN, memory.remote(), 0, 8));
    expectAcknowledgement(PSN, 0x1f);
    peer.setTrafficClass(0x6b);
    send(write(PSN + 1, memory.remote(), 0, 8));
    byte[] notification = answer().array();
    assertEquals(
        "8100ffff4000004d00000000" + "00".repeat(16),
        HexFormat.of().formatHex(notification, 0, 28));
    assertArrayEquals(
        Datagrams.sealed(notification, host.port(), peer.getLocalPort(), 0), notification);
    expectAcknowledgement(PSN + 1, 0x1f);
    assertEquals(1, host.counter("cnps_sent"));
  }

  @Test
  void notificationsHalveTheWindowOnceForEachFlight() throws IOException {
    for (int i = 0; i < 3; i++) {
      send(Datagrams.packet(CNP, number, 0, new byte[16]));
    }
    await().until(() -> host.counter("cnps_received") == 3);
    Memory large = host.memory(64 * 256);
    host.post(qp, 1, Opcode.WRITE, large, 0, 64 * 256, large);
    int first = answer().getInt(8) & 0xffffff;
    int flight = 1;
    while ((answer().getInt(8) & 0xffffff) != first) { // Until the timeout repeats it.
      flight++;
    }
    assertEquals(16, flight);
    assertEquals(0, host.counter("malformed_packets"));
  }

  @Test
  void aPeerWithLidOneIsANicThatSendsFromAnyPort() throws IOException {
    long other = host.queuePair();
    host.connect(
        other, new VerbsEndpoint(0, 77, PSN, host.endpoint(qp).gid(), 256, 4), 1, Host.DEFAULTS);
    assertEquals(4791, Words.load(other, Qp.PEER_PORT));
    assertEquals(0, Words.load(other, Qp.PEER_SOURCE_PORT));
  }

  @Test
  void aRepeatedAtomicIsAnsweredButNotCarriedOut() throws IOException {
    memory.bytes().putLong(0, 37);
    for (int i = 0; i < 3; i++) {
      send(fetchAndAdd(memory.remote(), 0));
      assertEquals(37, answer().getLong(16));
    }
    assertEquals(42, memory.bytes().getLong(0));
  }

  @Test
  void aGapIsReportedOnce() throws IOException {
    send(write(PSN + 1, memory.remote(), 0, 8));
    expectAcknowledgement(PSN, 0x60);
    send(write(PSN + 2, memory.remote(), 0, 8));
    await().until(() -> host.counter("out_of_sequence_requests") == 2);
    send(write(PSN, memory.remote(), 8, 8));
    expectAcknowledgement(PSN, 0x1f);
    assertEquals(0, memory.bytes().getLong(0));
  }

  @Test
  void packetsFromAnotherAddressOrPortAreDropped() throws IOException {
    try (DatagramSocket otherPort = new DatagramSocket(0, InetAddress.getByName("127.0.0.1"));
        DatagramSocket otherHost =
            new DatagramSocket(peer.getLocalPort(), InetAddress.getByName("127.0.0.2"))) {
      for (DatagramSocket from : List.of(otherPort, otherHost)) {
        sendRaw(
            from,
            Datagrams.sealed(
                write(PSN, memory.remote(), 0, 8), from.getLocalPort(), host.port(), 0));
      }
    }
    await().until(() -> host.counter("wrong_source_packets") == 2);
    assertEquals(0, memory.bytes().getLong(0));
  }

  @Test
  void malformedPacketsAreCountedAndLeaveTheConnectionAlone() throws IOException {
    byte[] good = write(PSN, memory.remote(), 0, 8);
    List<byte[]> malformed =
        new ArrayList<>(
            List.of(
                new byte[0],
                new byte[15],
                Arrays.copyOf(good, 20),
                Arrays.copyOf(good, good.length + 1),
                Arrays.copyOf(good, 9000)));
    for (int[] change : new int[][] {{0, 0x64}, {0, READ}, {1, 1}, {3, 0}}) {
      malformed.add(ByteBuffer.wrap(good.clone()).put(change[0], (byte) change[1]).array());
    }
    for (byte[] bytes : malformed) {
      sendRaw(peer, bytes);
    }
    sendRaw(peer, good);
    send(Datagrams.packet(WRITE_ONLY, number ^ 1 << 23, PSN, new byte[16]));
    send(write(PSN, memory.remote(), 8, 8));
    expectAcknowledgement(PSN, 0x1f);
    assertEquals(
        List.of((long) malformed.size(), 1L, 1L),
        Stream.of("malformed_packets", "icrc_errors", "unknown_queue_packets")
            .map(host::counter)
            .toList());
    assertEquals(0, memory.bytes().getLong(0));
  }

  @Test
  void aHalfFilledSharedReceiveCompletesWhenItsQueuePairHalts() throws IOException {
    long shared = host.session.createSharedReceiveQueue(host.context, host.cq, 4, 3);
    long member =
        host.session.createQueuePair(
            host.context, new QueuePairSpec(host.cq, host.cq, OptionalLong.of(shared), 4, 0, 1, 0));
    connect(member);
    host.session.postSharedReceive(
        shared, host.describe(9, Opcode.RECEIVE, 0, host.memory(1024), 0, 1024));
    send(Datagrams.packet(SEND_FIRST, host.endpoint(member).queuePair(), PSN, new byte[256]));
    expectAcknowledgement(PSN, 0x1f);
    host.session.halt(member);
    host.expect(9, Status.FLUSHED);
  }

  @Test
  void anAnswerOfTheWrongLengthFailsTheRead() throws IOException {
    host.post(qp, 1, Opcode.READ, memory, 0, 8, memory);
    send(Datagrams.packet(16, number, answer().getInt(8), Datagrams.remote(0, 0, 0, 16)));
    host.expect(1, Status.BAD_RESPONSE);
    assertEquals(ByteBuffer.allocate(64), memory.bytes());
  }
}
