package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Preamble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What somebody on the path of a TCP connection can do to a channel that has a secret. */
class SecretTest extends Hosts {
  private static final String PLAINTEXT = "CARD-4111";

  @Override
  String upgrade() {
    return "never";
  }

  @Override
  boolean encrypts() {
    return true;
  }

  static ByteBuffer plaintext(int times) {
    return StandardCharsets.US_ASCII.encode(PLAINTEXT.repeat(times));
  }

  private Relay connectThroughRelay(ChannelOptions.Builder both) throws Exception {
    open(both, both);
    Relay relay = throughRelay();
    connect();
    return relay;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void messagesAndWindowsAreReadableOnlyWithEncryptionOff(boolean encryption) throws Exception {
    Relay relay = connectThroughRelay(options().encryption(encryption));
    Window window = client.offer(ByteBuffer.allocateDirect(900).put(plaintext(100)).flip());
    for (int times : new int[] {1, 5000}) {
      client.send(plaintext(times), SOON);
      assertEquals(plaintext(times), server.receive(SOON));
    }
    Memory into = servers.domain().allocate(900);
    server.read(window.key(), 0, into, 0, 900).get();
    assertEquals(plaintext(100), into.buffer());
    assertEquals(!encryption, relay.transcript().contains(PLAINTEXT));
    assertEquals(
        !encryption,
        relay.transcript().lastIndexOf("HVCH") > Preamble.LENGTH,
        "a Hello, with its proof");
    assertEquals(
        List.of(encryption, encryption),
        List.of(client.status().encrypted(), server.status().encrypted()));
    assertEquals(Optional.empty(), client.peerPrincipal());
  }

  @ParameterizedTest
  @CsvSource({"flip, 1", "flip, 5000", "repeat, 1", "cut, 1", "cut, 5000"})
  void bytesThatWereTamperedWithAreNotDeliveredAndTheChannelResumes(String attack, int times)
      throws Exception {
    Relay relay = connectThroughRelay(options());
    long rejected = Domain.rejectedPackets();
    AtomicBoolean done = new AtomicBoolean();
    client.send(message(1, 5), SOON);
    client.flush(SOON);
    int length = plaintext(times).remaining();
    relay.tamper =
        bytes -> {
          if (bytes.length < Math.min(length + Packet.BODY, 1000) || done.getAndSet(true)) {
            return bytes;
          } else if (attack.equals("flip")) {
            bytes[bytes.length / 2] ^= 1;
            return bytes;
          }
          return attack.equals("cut")
              ? null
              : ByteBuffer.allocate(2 * bytes.length).put(bytes).put(bytes).array();
        };
    client.send(plaintext(times), SOON);
    await().until(() -> server.failovers() > 0);
    client.send(message(2, 5), SOON);
    client.shutdownOutput();
    for (ByteBuffer expected :
        Arrays.asList(message(1, 5), plaintext(times), message(2, 5), null)) {
      assertEquals(expected, server.receive(SOON));
    }
    assertEquals(attack.equals("cut") ? 0 : 1, Domain.rejectedPackets() - rejected);
  }

  @Test
  void aStreamThatIsCutOffForGoodIsAFailureAndNoEnd() throws Exception {
    Relay relay = connectThroughRelay(options());
    relay.tamper = bytes -> null;
    client.send(message(1, 5), SOON);
    client.shutdownOutput();
    assertFails(QUEUE_FAILED, "failed", () -> server.receive(SOON));
  }

  @Test
  void aRecordedConnectionOpensNoChannel() throws Exception {
    open(options(), options());
    ByteArrayOutputStream recording = new ByteArrayOutputStream();
    throughRelay().tamper =
        bytes -> {
          recording.writeBytes(bytes);
          return bytes;
        };
    connect();
    client.close();
    try (Warnings warnings = new Warnings();
        Socket again = new Socket(listener.address().getAddress(), listener.address().getPort())) {
      again.getOutputStream().write(recording.toByteArray());
      await().until(() -> warnings.lines.toString().contains("the TLS handshake failed"));
    }
    assertFails(TIMEOUT, "", () -> listener.accept(BRIEFLY));
  }

  @ParameterizedTest
  @CsvSource({
    "encrypts, clear, the peer does not encrypt",
    "clear, encrypts, the peer encrypts",
    "encrypts, none, the peer has no secret",
    "none, encrypts, the peer asks for a secret",
    "wrong, encrypts, the secret (the token) is wrong"
  })
  void endsThatDifferRefuseEachOther(String atClient, String atListener, String words)
      throws Exception {
    Function<String, ChannelOptions.Builder> optionsOf =
        kind ->
            switch (kind) {
              case "none" -> ChannelOptions.builder().timeout(SOON);
              case "wrong" -> options().secret("another");
              default -> options().encryption(kind.equals("encrypts"));
            };
    open(optionsOf.apply(atClient), optionsOf.apply(atListener));
    try (Warnings warnings = new Warnings()) {
      assertFails(UNAVAILABLE, words, this::connect);
      await().until(() -> warnings.lines.toString().contains("refused 127.0.0.1"));
    }
  }

  @Test
  void aCallerThatKeepsSilentIsGreetedAndEvenTheRightProofInTheClearIsRefused() throws Exception {
    open(options(), options().connectTimeout(Duration.ofSeconds(2)));
    listener = servers.listen(0);
    try (Socket socket =
        new Socket(listener.address().getAddress(), listener.address().getPort())) {
      byte[] nonce = BadPeerTest.readUntil(Frame.Greeting.class, socket).nonce();
      byte[] proof =
          HmacChallenge.proof(
              options().build().secret(), HmacChallenge.Role.CLIENT, nonce, nonce, new byte[0]);
      BadPeerTest.write(
          socket,
          new Frame.Hello(
              UUID.randomUUID(),
              Frame.Purpose.OPEN,
              BadPeerTest.DEMANDING,
              ANY_PORT,
              ANY_PORT,
              nonce,
              proof));
      assertTrue(
          BadPeerTest.readUntil(Frame.Failed.class, socket)
              .reason()
              .contains("it does not encrypt"));
    }
  }

  @Test
  void aForgedGreetingGetsNoProofFromAClient() throws Exception {
    open(options(), options());
    try (ServerSocket forger = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
      CompletableFuture<Channel> dialling =
          clients.connectAsync("127.0.0.1", forger.getLocalPort());
      try (Socket socket = forger.accept()) {
        BadPeerTest.write(socket, new Frame.Greeting(true, new byte[32], Frames.VERSION, true));
        assertFails(UNAVAILABLE, "the peer does not encrypt", dialling::get);
        socket.getInputStream().readNBytes(Preamble.LENGTH);
        assertFalse(
            new String(socket.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1)
                .contains("HVCH"));
      }
    }
  }

  /**
   * It ends the client's TLS with a certificate of its own, and passes the frames on in TLS or in
   * the clear.
   */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void somebodyInTheMiddleCannotPassTheProofOn(boolean listenerEncrypts) throws Exception {
    open(options(), options().encryption(listenerEncrypts));
    listener = servers.listen(0);
    try (ServerSocket middle = new ServerSocket(0, 1, ANY_PORT.getAddress());
        Socket onward = new Socket(listener.address().getAddress(), listener.address().getPort())) {
      CompletableFuture<Channel> dialling =
          clients.connectAsync("127.0.0.1", middle.getLocalPort());
      Socket accepted = middle.accept();
      accepted.getInputStream().readNBytes(Preamble.LENGTH);
      try (Socket near =
          Certificates.context("server").getSocketFactory().createSocket(accepted, null, true)) {
        Socket far =
            listenerEncrypts
                ? Certificates.trustingAnybody()
                    .getSocketFactory()
                    .createSocket(onward, null, 0, true)
                : onward;
        byte[] nonce = BadPeerTest.readUntil(Frame.Greeting.class, far).nonce();
        BadPeerTest.write(near, new Frame.Greeting(true, nonce, Frames.VERSION, true));
        BadPeerTest.write(far, BadPeerTest.readUntil(Frame.Hello.class, near));
        assertEquals(
            "the secret (the token) is wrong",
            BadPeerTest.readUntil(Frame.Failed.class, far).reason());
        BadPeerTest.write(near, new Frame.Welcome(BadPeerTest.DEMANDING, true, new byte[32]));
        assertFails(UNAVAILABLE, "does not know the secret", dialling::get);
      }
    }
  }

  @Test
  void rubbishInTheHandshakeEndsOnlyThatConnection() throws Exception {
    connect(options());
    for (int i = 0; i < 100; i++) {
      try (Socket socket =
          new Socket(listener.address().getAddress(), listener.address().getPort())) {
        socket
            .getOutputStream()
            .write(
                message(i, 5 + i)
                    .put((byte) 22)
                    .putShort((short) 0x0303)
                    .putShort((short) (i - i % 3))
                    .array());
        socket.shutdownOutput();
        socket.getInputStream().readAllBytes(); // Ends when the listener has hung up.
      }
    }
    connect();
    client.send(message(1, 5), SOON);
    assertEquals(message(1, 5), server.receive(SOON));
  }

  @Test
  void aCheckOfTheWaySaysThatItIsEncrypted() throws Exception {
    open(options(), options());
    List<PathStep> steps = clients.check(servers.listen(0).address());
    assertTrue(steps.stream().allMatch(PathStep::passed), steps::toString);
    assertTrue(steps.toString().contains("the session is encrypted"), steps::toString);
  }
}
