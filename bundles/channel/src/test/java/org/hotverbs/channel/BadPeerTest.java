package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Introduction;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.channel.internal.wire.Preamble;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Peers that the test plays itself, frame by frame. */
class BadPeerTest extends Hosts {
  private static final String VERSION_WORDS =
      "one end speaks version 1 of the channel protocol and the other version 2; upgrade";
  static final Introduction DEMANDING =
      new Introduction(
          new ConnectionParameters(1 << 16, 1 << 20, 30_000),
          Introduction.Wish.DEMAND,
          false,
          1,
          1);
  static final PortAddress LOOPBACK =
      new PortAddress("soft0", 1, PortAddress.Fabric.SOFTWARE, ANY_PORT.getAddress(), false);

  static void write(Socket socket, Frame frame) throws IOException {
    ByteBuffer bytes = Frames.encode(frame, ByteBuffer.allocate(Frames.MAX_BYTES));
    socket.getOutputStream().write(bytes.array(), 0, bytes.position());
  }

  static <T> T readUntil(Class<T> type, Socket socket) throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    while (true) {
      byte[] body = in.readNBytes(in.readUnsignedShort());
      Frame frame =
          body[0] == Frames.PACKET ? Frame.HEARTBEAT : Frames.decode(ByteBuffer.wrap(body));
      if (type.isInstance(frame)) {
        return type.cast(frame);
      }
    }
  }

  private static QueueEnd endAt(String address, String bulkAddress) throws IOException {
    return new QueueEnd(1, 1, queueAt(address), queueAt(bulkAddress), 1 << 18, new byte[0]);
  }

  private static byte[] queueAt(String address) throws IOException {
    return new VerbsEndpoint(9, 1, 1, GidAddress.of(InetAddress.getByName(address)), 1024, 1)
        .toAddress()
        .toBytes();
  }

  private Socket dialAndIntroduce() throws IOException {
    open(options(), options());
    listener = servers.listen(0);
    Socket socket = new Socket(listener.address().getAddress(), listener.address().getPort());
    write(
        socket,
        new Frame.Hello(
            UUID.randomUUID(),
            Frame.Purpose.OPEN,
            DEMANDING,
            (InetSocketAddress) socket.getLocalSocketAddress(),
            listener.address(),
            new byte[32],
            new byte[32]));
    return socket;
  }

  @Test
  void aClientOfVersionOneIsToldWhyAndLogged() throws Exception {
    open(options(), options());
    listener = servers.listen(0);
    try (Warnings warnings = new Warnings();
        Socket old = new Socket(listener.address().getAddress(), listener.address().getPort())) {
      old.getOutputStream().write(HexFormat.of().parseHex("0006024856434801"));
      assertTrue(readUntil(Frame.Failed.class, old).reason().contains(VERSION_WORDS));
      await().until(() -> warnings.lines.toString().contains(VERSION_WORDS));
    }
  }

  @Test
  void aListenerOfVersionOneIsNamedAndTold() throws Exception {
    open(options().secret("ours").encryption(false), options());
    try (ServerSocket old = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
      CompletableFuture<Channel> dialling = clients.connectAsync("127.0.0.1", old.getLocalPort());
      try (Socket socket = old.accept()) {
        socket.getInputStream().readNBytes(Preamble.LENGTH);
        socket
            .getOutputStream()
            .write(HexFormat.of().parseHex("002701485643480101" + "00".repeat(32)));
        assertTrue(readUntil(Frame.Failed.class, socket).reason().contains(VERSION_WORDS));
        assertFails(UNAVAILABLE, VERSION_WORDS, dialling::get);
      }
    }
  }

  @Test
  void aListenerCannotAimItsClientAtAnotherAddress() throws Exception {
    clientHost.remove("soft1");
    open(options(), options());
    try (ServerSocket bad = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
      CompletableFuture<Channel> dialling = clients.connectAsync("127.0.0.1", bad.getLocalPort());
      try (Socket socket = bad.accept()) {
        socket.getInputStream().readNBytes(Preamble.LENGTH);
        write(socket, new Frame.Greeting(false, new byte[32], Frames.VERSION, false));
        write(socket, new Frame.Welcome(DEMANDING, true, new byte[32]));
        readUntil(Frame.Inquiry.class, socket);
        write(socket, new Frame.Ports(false, false, List.of(LOOPBACK), ""));
        write(
            socket,
            new Frame.Accept(
                readUntil(Frame.Offer.class, socket).epoch(), endAt("127.0.0.9", "127.0.0.1")));
        assertFails(UNAVAILABLE, "not at the address of", dialling::get);
        assertEquals(0, clientHost.device("soft0").counters(1).get("sent_packets"));
      }
    }
  }

  @Test
  void aClientCannotAimItsListenerAtAnotherAddress() throws Exception {
    try (Socket socket = dialAndIntroduce()) {
      write(socket, new Frame.Offer(1, LOOPBACK, LOOPBACK, endAt("127.0.0.1", "127.0.0.9")));
      assertTrue(readUntil(Frame.Decline.class, socket).reason().contains("not at the address of"));
    }
  }

  @ParameterizedTest
  @CsvSource({"PROBE, 1", "RECORDS, 0"})
  void aQueuePairThatDoesNotProveWhoseItIsIsDeclined(String kind, long wrongBy) throws Exception {
    try (Socket socket = dialAndIntroduce();
        RdmaContext context = clientHost.device("soft0").open()) {
      QueuePair stranger = context.createQueuePair(context.createCompletionQueue(1024));
      write(
          socket,
          new Frame.Offer(
              1,
              LOOPBACK,
              LOOPBACK,
              new QueueEnd(
                  1,
                  1,
                  stranger.address().toBytes(),
                  stranger.address().toBytes(),
                  1 << 18,
                  new byte[0])));
      QueueEnd theirs = readUntil(Frame.Accept.class, socket).end();
      stranger.connect(QueueAddress.fromBytes(theirs.address()));
      MemoryRegion packet = context.allocate(Packet.BODY);
      ByteBuffer bytes = packet.buffer().duplicate().putInt(Packet.LINK, theirs.link());
      Packet.describe(
          bytes,
          0,
          kind.equals("PROBE") ? Packet.PROBE : Packet.RECORDS,
          Packet.ANSWER,
          theirs.nonce() + wrongBy);
      stranger.post(new SendBatch().send(1, packet, 0, Packet.BODY));
      assertTrue(
          readUntil(Frame.Decline.class, socket).reason().contains("not the session's peer"));
    }
  }

  @Test
  void aPeerThatAsksAndNeverReadsIsCutOff() throws Exception {
    try (Socket socket = dialAndIntroduce()) {
      byte[] pings = HexFormat.of().parseHex("00010e".repeat(10_000));
      assertThrows(
          IOException.class,
          () -> {
            while (true) {
              socket.getOutputStream().write(pings);
            }
          });
    }
  }

  @Test
  void rubbishAfterTheHandshakeEndsOnlyThatChannel() throws Exception {
    connect(options());
    SplittableRandom random = new SplittableRandom(1);
    for (int i = 0; i < 300; i++) {
      try (Socket socket =
          new Socket(listener.address().getAddress(), listener.address().getPort())) {
        write(
            socket,
            new Frame.Hello(
                new UUID(1, i),
                Frame.Purpose.OPEN,
                new Introduction(DEMANDING.limits(), Introduction.Wish.NEVER, false, 1, i),
                ANY_PORT,
                ANY_PORT,
                new byte[32],
                new byte[32]));
        ByteBuffer rubbish = ByteBuffer.allocate(1000);
        while (rubbish.remaining() > 100) {
          int length = List.of(0, 12, 48, 56, 60).get(random.nextInt(5));
          rubbish
              .putShort((short) (length + 1))
              .put(
                  List.of(Frames.PACKET, Frames.BYTES, (byte) random.nextInt(16))
                      .get(random.nextInt(3)));
          for (int at = 0; at < length; at++) {
            rubbish.put((byte) (random.nextInt(6) == 0 ? random.nextInt(-1, 8) : 0));
          }
        }
        socket.getOutputStream().write(rubbish.array());
        socket.shutdownOutput();
        socket.getInputStream().readAllBytes(); // Ends when the listener has hung up.
      }
    }
    client.send(message(1, 5), SOON);
    assertEquals(message(1, 5), server.receive(SOON));
  }
}
