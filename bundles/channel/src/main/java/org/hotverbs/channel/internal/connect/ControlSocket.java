package org.hotverbs.channel.internal.connect;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import org.hotverbs.channel.internal.loop.ControlLoop;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Preamble;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/** The TCP connection of one link, as frames. It never blocks. Used under its domain's lock. */
final class ControlSocket {
  /** Whoever reads the socket. After either failure the socket is closed. */
  interface Reader {
    /**
     * Takes a frame.
     *
     * @throws Violation if it is out of place
     */
    void received(Frame frame);

    /** The peer hung up ({@link EOFException}), or the connection broke or could not be made. */
    void broke(IOException cause);

    /** The socket can still be written to during this call. */
    void violated(Violation cause);

    default void connected() {}

    /** The first bytes of an accepted socket have come. The reader may yet {@link #detach} it. */
    default void opensWith(boolean preamble) {}
  }

  private static final byte[] NOTHING = new byte[0];

  private final SocketChannel channel;
  private final Runnable whenReady = this::serve;
  private ControlLoop control;
  private @Nullable SelectionKey key;
  private @Nullable Reader reader;
  private @Nullable InetSocketAddress local;
  private @Nullable InetSocketAddress remote;

  /** The start of a frame that has not come whole. */
  private byte[] unread = NOTHING;

  /** The rest of a frame that the socket's buffer had no room for. */
  private byte[] unwritten = NOTHING;

  /** It was accepted, and its first bytes have not been judged. */
  private boolean mayHavePreamble;

  private ControlSocket(ControlLoop control, SocketChannel channel) {
    this.control = control;
    this.channel = channel;
  }

  static ControlSocket accepted(ControlLoop control, SocketChannel channel) throws IOException {
    try {
      ControlSocket socket = new ControlSocket(control, channel);
      socket.configure();
      socket.noteAddresses();
      socket.mayHavePreamble = true;
      return socket;
    } catch (IOException | OutOfMemoryError e) {
      channel.close();
      throw e;
    }
  }

  static ControlSocket dial(
      ControlLoop control, InetSocketAddress to, @Nullable InetSocketAddress from, Reader reader)
      throws IOException {
    SocketChannel channel = SocketChannel.open();
    try {
      ControlSocket socket = new ControlSocket(control, channel);
      socket.configure();
      if (from != null) {
        channel.bind(from);
      }
      socket.reader = reader;
      // Either event goes to serve(), so that the reader hears nothing before this has returned.
      int interest = channel.connect(to) ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT;
      socket.key = control.register(channel, interest, socket.whenReady);
      return socket;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      channel.close();
      throw e;
    }
  }

  InetSocketAddress local() {
    return Objects.requireNonNull(local);
  }

  InetSocketAddress remote() {
    return Objects.requireNonNull(remote);
  }

  boolean staysOnHost() {
    InetAddress own = local().getAddress();
    return own.isLoopbackAddress() || own.equals(remote().getAddress());
  }

  /** Has a loop read the socket: the one that does already, or any after {@link #stopReading}. */
  void readOn(ControlLoop loop, Reader next) throws IOException {
    control = loop;
    reader = next;
    if (key == null) {
      key = control.register(channel, SelectionKey.OP_READ, whenReady);
    }
  }

  boolean isRead() {
    return reader != null;
  }

  void passTo(Reader next) {
    reader = next;
  }

  /** Leaves its loop, so that another domain can take the socket. */
  void stopReading() {
    if (key != null) {
      key.cancel();
    }
    key = null;
    reader = null;
  }

  /** Gives up a socket that is no channel's. */
  SocketChannel detach() {
    stopReading();
    control.wake(); // The selector holds the descriptor until it has seen the key go.
    return channel;
  }

  /** Returns the bytes that were read, and belong to no frame that was passed on. */
  ByteBuffer unread() {
    return ByteBuffer.wrap(unread);
  }

  void sendPreamble() {
    try {
      write(Preamble.putInto(control.out.clear()).flip());
    } catch (IOException broken) {
      // The reader is told.
    }
  }

  /** Writes if it can. A broken socket shows at the next read, and a full one as silence. */
  void send(Frame frame) {
    try {
      if (remote != null
          && (unwritten.length == 0 || write(control.out.clear().put(unwritten).flip()))) {
        write(Frames.encode(frame, control.out));
      }
    } catch (IOException broken) {
      // The reader is told.
    }
  }

  void close() {
    reader = null;
    control.close(channel);
  }

  private boolean write(ByteBuffer bytes) throws IOException {
    channel.write(bytes);
    unwritten = rest(bytes);
    return unwritten.length == 0;
  }

  private void configure() throws IOException {
    channel.configureBlocking(false);
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
  }

  private void noteAddresses() throws IOException {
    local = (InetSocketAddress) channel.getLocalAddress();
    remote = (InetSocketAddress) channel.getRemoteAddress();
  }

  private void serve() {
    try {
      if (reader != null && remote == null) {
        finishConnecting(reader);
      } else if (reader != null) {
        read();
      }
    } catch (IOException e) {
      Reader told = reader;
      close();
      if (told != null) {
        told.broke(e);
      }
    } catch (Violation e) {
      if (reader != null) {
        reader.violated(e);
      }
      close();
    }
  }

  private void finishConnecting(Reader told) throws IOException {
    if (channel.finishConnect()) {
      noteAddresses();
      Objects.requireNonNull(key).interestOps(SelectionKey.OP_READ);
      told.connected();
    }
  }

  private void read() throws IOException {
    ByteBuffer in = control.in.clear().put(unread);
    boolean ended = channel.read(in) < 0;
    int end = in.flip().limit();
    if (mayHavePreamble && !skipPreamble(in, ended)) {
      return;
    } else if (ended) {
      throw new EOFException("the peer hung up");
    }
    while (reader != null
        && in.remaining() >= Frames.LENGTH_BYTES
        && in.remaining() >= Frames.length(in)) {
      int next = in.position() + Frames.length(in);
      Frame frame = Frames.decode(in.position(in.position() + Frames.LENGTH_BYTES).limit(next));
      in.limit(end).position(next);
      reader.received(frame);
    }
    unread = rest(in);
  }

  /** Returns whether to read on. A TCP client that has shut its output may await an answer. */
  private boolean skipPreamble(ByteBuffer in, boolean ended) {
    boolean preamble = !ended && Preamble.mayStart(in);
    unread = rest(in.duplicate());
    if (preamble && in.remaining() < Preamble.LENGTH) {
      return false;
    }
    mayHavePreamble = false;
    in.position(preamble ? Preamble.LENGTH : 0);
    Objects.requireNonNull(reader).opensWith(preamble);
    return reader != null;
  }

  private static byte[] rest(ByteBuffer buffer) {
    if (!buffer.hasRemaining()) {
      return NOTHING;
    }
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }
}
