package org.hotverbs.channel.internal.socket;

import java.io.DataInputStream;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.wire.Reason;

/**
 * A second connection to the server's port, which asks whether the server holds the first. If it
 * does, this becomes the session of the channel that the stream moves to.
 */
final class SideConnection {

  /** What follows the opening of a claim: the client's port, and its urgency. */
  static final int CLAIM_BYTES = 3;

  private static final int AGREED = 0xFF;
  private static final int MAX_TEXT_BYTES = 255;

  /**
   * What a server says of a connection that it cannot find, or that did not come by a side port.
   */
  static final Reason UNKNOWN =
      new Reason(
          TcpCause.PROXY,
          "a proxy, a load balancer or address translation is on the path, and RDMA would go around it");

  private SideConnection() {}

  /** Returns a blocking socket whose server has shown that it is Hotverbs. */
  static SocketChannel dial(MovableStream stream, Move.Urgency urgency)
      throws IOException, Obstacle {
    int patience = stream.options().greetingMillis();
    SocketChannel side = connect(stream, patience);
    try {
      side.write(
          Opening.CLAIM
              .with(CLAIM_BYTES)
              .putChar((char) stream.local.getPort())
              .put((byte) urgency.ordinal())
              .flip());
      side.socket().setSoTimeout(patience);
      if (Opening.CLAIM_HEARD.starts(
          ByteBuffer.wrap(side.socket().getInputStream().readNBytes(Opening.LENGTH)), 0)) {
        return side;
      }
    } catch (IOException e) {
      Background.LOG.log(Level.DEBUG, "no answer on a side connection", e);
    }
    side.close();
    throw stream.hasMoved()
        ? new Obstacle(TcpCause.FAULT, "the server does not answer, and may be paused")
        : new Obstacle(
            TcpCause.PLAIN_PEER, "the server is not Hotverbs, or was paused when it was asked");
  }

  static void awaitAgreement(SocketChannel side, Duration patience) throws IOException, Obstacle {
    side.socket().setSoTimeout((int) patience.toMillis());
    DataInputStream in = new DataInputStream(side.socket().getInputStream());
    int verdict = in.readUnsignedByte();
    if (verdict != AGREED) {
      String text = new String(in.readNBytes(in.readUnsignedByte()), StandardCharsets.UTF_8);
      TcpCause[] causes = TcpCause.values();
      throw new Obstacle(
          verdict < causes.length ? causes[verdict] : TcpCause.FAULT,
          text.replaceAll("\\p{Cc}", "?"));
    }
  }

  /**
   * Takes a side connection with its claim, which starts at the buffer's first byte. It does not
   * wait.
   */
  static void answer(SocketChannel side, ByteBuffer claim) {
    int port = claim.getChar(Opening.LENGTH);
    Move.Urgency[] urgencies = Move.Urgency.values();
    Move.Urgency urgency =
        urgencies[
            Math.min(
                urgencies.length - 1,
                Byte.toUnsignedInt(claim.get(Opening.LENGTH + Character.BYTES)))];
    Socket socket = side.socket();
    MovableStream stream =
        Streams.accepted(
            (InetSocketAddress) socket.getLocalSocketAddress(), socket.getInetAddress(), port);
    try {
      side.write(Opening.CLAIM_HEARD.with(0).flip());
      if (stream == null) {
        throw new Obstacle(UNKNOWN);
      }
      stream.claimed(side, urgency);
    } catch (IOException e) {
      close(side);
    } catch (Obstacle e) {
      refuse(side, e.reason());
    }
  }

  static void agree(SocketChannel side) throws IOException {
    side.write(ByteBuffer.wrap(new byte[] {(byte) AGREED}));
  }

  static void refuse(SocketChannel side, Reason reason) {
    try (side) {
      side.write(refusal(reason));
    } catch (IOException e) {
      Background.LOG.log(Level.DEBUG, "cannot refuse a move", e);
    }
  }

  static ByteBuffer refusal(Reason reason) {
    byte[] text = reason.text().getBytes(StandardCharsets.UTF_8);
    int length = Math.min(MAX_TEXT_BYTES, text.length);
    return ByteBuffer.allocate(2 + length)
        .put((byte) reason.cause().ordinal())
        .put((byte) length)
        .put(text, 0, length)
        .flip();
  }

  static void close(SocketChannel side) {
    try {
      side.close();
    } catch (IOException e) {
      Background.LOG.log(Level.DEBUG, "cannot close a side connection", e);
    }
  }

  private static SocketChannel connect(MovableStream stream, int millis) throws IOException {
    for (int choice = 0; ; choice++) {
      SocketChannel side = SocketChannel.open();
      try {
        side.setOption(StandardSocketOptions.SO_REUSEADDR, true);
        side.bind(
            new InetSocketAddress(
                stream.local.getAddress(), SidePorts.of(stream.local.getPort(), choice)));
        side.socket().connect(stream.remote, millis);
        return side;
      } catch (IOException e) {
        side.close();
        if (e instanceof ConnectException
            || e instanceof SocketTimeoutException
            || choice + 1 == SidePorts.CHOICES) {
          throw e;
        }
      }
    }
  }
}
