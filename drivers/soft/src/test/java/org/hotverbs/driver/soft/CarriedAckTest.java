package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.hotverbs.driver.soft.Host.Memory;
import org.hotverbs.driver.soft.roce.CongestionWindows;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A reply carries the ACK that is owed, but only to a peer that has said that it can read it. */
class CarriedAckTest {
  private static final int SEND_ONLY = 4;
  private static final int SEND_ONLY_WITH_ACK = 0xc4;
  private static final int ACKNOWLEDGE = 17;
  private static final int FIRST_PSN = 1000;
  private static final int BYTES = 8;

  private final Host host = new Host();
  private final Memory memory = host.memory(64);
  private final long qp = host.queuePair();
  private final VerbsEndpoint own = host.endpoint(qp);
  private final DatagramSocket peer = new DatagramSocket(0, InetAddress.getByName("127.0.0.1"));
  private int peerPsn = FIRST_PSN;

  CarriedAckTest() throws IOException {}

  @AfterEach
  void close() {
    peer.close();
    host.close();
  }

  /** Connects, and has the peer acknowledge a first send with or without the reserved bit. */
  private void meet(boolean peerReadsThem) throws IOException {
    ConnectOptions patient = ConnectOptions.builder().ackTimeout(22).build();
    peer.setSoTimeout((int) Host.PATIENCE.toMillis());
    host.connect(
        qp, new VerbsEndpoint(0, 77, FIRST_PSN, own.gid(), 256, 4), peer.getLocalPort(), patient);
    host.post(qp, 0, Opcode.SEND, memory, 0, BYTES, null);
    assertEquals(SEND_ONLY, opcode(next()));
    byte[] ack = Datagrams.packet(ACKNOWLEDGE, own.queuePair(), own.psn(), new byte[4]);
    ack[8] = (byte) (peerReadsThem ? 1 : 0);
    send(ack);
    host.expect(0, Status.SUCCESS);
  }

  /** Lets the device find a request and a post in one step. */
  private void requestAndReply() throws IOException {
    host.receive(qp, 100, memory, 32, BYTES);
    host.session.pause();
    send(Datagrams.packet(SEND_ONLY, own.queuePair(), peerPsn++, new byte[BYTES]));
    host.post(qp, 1, Opcode.SEND, memory, 0, BYTES, null);
    host.session.resume();
    host.expect(100, Status.SUCCESS);
  }

  private void send(byte[] packet) throws IOException {
    byte[] sealed = Datagrams.sealed(packet, peer.getLocalPort(), host.port(), 0);
    peer.send(new DatagramPacket(sealed, sealed.length, peer.getLocalAddress(), host.port()));
  }

  private ByteBuffer next() throws IOException {
    DatagramPacket in = new DatagramPacket(new byte[512], 512);
    peer.receive(in);
    return ByteBuffer.wrap(Arrays.copyOf(in.getData(), in.getLength()));
  }

  private static int opcode(ByteBuffer packet) {
    return packet.get(0) & 0xff;
  }

  @Test
  void aReplyTakesThePlaceOfTheAck() throws IOException {
    meet(true);
    requestAndReply();
    ByteBuffer reply = next();
    assertEquals(List.of(SEND_ONLY_WITH_ACK, FIRST_PSN), List.of(opcode(reply), reply.getInt(12)));
    assertEquals(2, host.counter("sent_packets"));
  }

  @Test
  void anyOtherPeerGetsPlainRoce() throws IOException {
    meet(false);
    requestAndReply();
    assertEquals(List.of(SEND_ONLY, ACKNOWLEDGE), List.of(opcode(next()), opcode(next())));
  }

  @Test
  void aCarriedAckCompletesWhatItNamesAndItsDataArrives() throws IOException {
    meet(false);
    host.post(qp, 1, Opcode.SEND, memory, 0, BYTES, null);
    host.post(qp, 2, Opcode.SEND, memory, 0, BYTES, null);
    next();
    next();
    for (int token : new int[] {100, 101}) {
      host.receive(qp, token, memory, 32, BYTES);
    }
    for (int acknowledged : new int[] {9, 1}) { // The first names a packet that was never sent.
      byte[] rest = ByteBuffer.allocate(12).putInt(own.psn() + acknowledged).putLong(-1).array();
      send(Datagrams.packet(SEND_ONLY_WITH_ACK, own.queuePair(), peerPsn++, rest));
    }
    assertEquals(BYTES, host.expect(100, Status.SUCCESS).length());
    host.expect(1, Status.SUCCESS);
    host.expect(101, Status.SUCCESS);
    assertEquals(-1, memory.bytes().getLong(32));
    assertEquals(1, CongestionWindows.underWay(qp));
  }
}
