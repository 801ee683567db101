package org.hotverbs.channel;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Telling Hotverbs from other protocols, at the client and on a port that serves both. */
@SuppressWarnings("FutureReturnValueIgnored")
class PreambleTest extends Hosts {
  private static final byte[] PREAMBLE = {-1, -1, -1, -1, 'H', 'V', 'C', 'H', 13, 10, 13, 10};

  private record Other(SocketChannel socket, ByteBuffer firstBytes) {}

  private final BlockingQueue<Other> others = new LinkedBlockingQueue<>();
  private final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();

  private void sharePort() {
    open(options().greetingTimeout(SOON), options());
    listener =
        servers.listen(
            ANY_PORT,
            request -> request.accept(servers).thenAccept(accepted::add),
            (socket, firstBytes) -> others.add(new Other(socket, firstBytes)));
  }

  private Socket dialPlain() throws IOException {
    Socket socket = new Socket(listener.address().getAddress(), listener.address().getPort());
    socket.setTcpNoDelay(true);
    return socket;
  }

  private void failOverAndExchange() throws InterruptedException {
    clientHost.remove(client.device());
    client.send(message(1, 100), SOON);
    assertEquals(message(1, 100), server.receive(SOON));
  }

  @Test
  void anOrdinaryListenerTakesAClientWithThePreamble() throws Exception {
    connect(options().greetingTimeout(SOON));
    failOverAndExchange();
  }

  @Test
  void aChannelOpensAndResumesOnASharedPort() throws Exception {
    sharePort();
    client = clients.connect(listener.address());
    server = accepted.take();
    failOverAndExchange();
    assertTrue(others.isEmpty());
  }

  @ParameterizedTest
  @CsvSource({"answers, another protocol", "hangs up, hung up", "is silent, no greeting within"})
  void aClientSaysThatAnotherServerIsNotHotverbs(String manner, String sign) throws Exception {
    open(options().greetingTimeout(manner.equals("is silent") ? BRIEFLY : SOON), options());
    try (ServerSocket other = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
      CompletableFuture<Channel> dialling = clients.connectAsync("127.0.0.1", other.getLocalPort());
      try (Socket socket = other.accept()) {
        assertArrayEquals(PREAMBLE, socket.getInputStream().readNBytes(PREAMBLE.length));
        if (manner.equals("answers")) {
          socket.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(US_ASCII));
        } else if (manner.equals("hangs up")) {
          socket.shutdownOutput();
        }
        assertFails(UNAVAILABLE, "the peer is not Hotverbs", dialling::get);
        assertFails(UNAVAILABLE, sign, dialling::get);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"0, false", "0, true", "5, false", "5, true", "11, true"})
  void aClientThatStopsShortOfThePreambleIsHandedOverWithItsBytes(int length, boolean shuts)
      throws Exception {
    sharePort();
    try (Socket plain = dialPlain()) {
      plain.getOutputStream().write(PREAMBLE, 0, length);
      if (shuts) {
        plain.shutdownOutput();
      }
      Other other = others.take();
      assertEquals(ByteBuffer.wrap(PREAMBLE, 0, length), other.firstBytes);
      assertAnswers(other, plain);
    }
  }

  @Test
  void aClientOfAnotherProtocolLosesNoByteAndOutlivesTheListener() throws Exception {
    sharePort();
    byte[] request = message(1, 40_000).array();
    try (Socket plain = dialPlain()) {
      plain.getOutputStream().write(request);
      Other other = others.take();
      servers.close();
      assertFalse(other.socket.isBlocking());
      ByteBuffer all = ByteBuffer.allocate(request.length).put(other.firstBytes);
      await().until(() -> other.socket.read(all) >= 0 && !all.hasRemaining());
      assertArrayEquals(request, all.array());
      assertAnswers(other, plain);
    }
  }

  @Test
  void aPreambleMayComeInPieces() throws Exception {
    sharePort();
    try (Socket plain = dialPlain()) {
      for (byte each : PREAMBLE) {
        plain.getOutputStream().write(each);
      }
      assertEquals("HVCH", new String(plain.getInputStream().readNBytes(7), 3, 4, US_ASCII));
    }
    assertTrue(others.isEmpty());
  }

  private static void assertAnswers(Other other, Socket plain) throws IOException {
    other.socket.write(message(2, 10));
    other.socket.close();
    assertArrayEquals(message(2, 10).array(), plain.getInputStream().readAllBytes());
  }
}
