package org.hotverbs.channel.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.tls.Encryption;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.internal.tls.Identity;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Preamble;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * A session's TCP connection, as frames, which TLS may enclose. It never blocks. The control thread
 * reads it, except while its channel's messages travel on it. Used under its domain's lock.
 */
public final class FrameSocket {
  /** Whoever reads the socket. After either failure the socket is closed. */
  public interface Reader {
    /**
     * Takes a frame.
     *
     * @throws Violation if it is out of place
     */
    void received(Frame frame);

    /**
     * The peer hung up ({@link EOFException}), TLS failed ({@link SSLException}), or the connection
     * broke or could not be made.
     */
    void broke(IOException cause);

    /** The socket can still be written to during this call. */
    void violated(Violation cause);

    default void connected() {}

    /** The first bytes of an accepted socket have come. The reader may yet {@link #detach} it. */
    default void opensWith(boolean preamble) {}

    /** The TLS handshake has succeeded. */
    default void secured() {}

    /** The peer has met TLS with something else, which is then read as frames. */
    default void unsecured() {}
  }

  /** Made ahead, as it is needed when nothing can be. */
  @SuppressWarnings("StaticAssignmentOfThrowable")
  static final IOException HEAP_FULL = new IOException("the heap was full; raise -Xmx");

  /** How long last words get to leave. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final SocketChannel channel;
  private final Runnable whenReady = this::serve;
  private final LinkedQueue.Node<FrameSocket> inPolled = new LinkedQueue.Node<>(this);
  private Sockets sockets;
  private SocketInput input;
  private SocketOutput output;
  private @Nullable SelectionKey controlKey;
  private @Nullable SelectionKey polledKey;
  private @Nullable Reader reader;
  private @Nullable TcpLink link;
  private @Nullable InetSocketAddress local;
  private @Nullable InetSocketAddress remote;
  private @Nullable Task linger;
  private @Nullable SocketHandshake handshake;
  private @Nullable Encryption encryption;

  /** The peer hung up while its part of the handshake was being looked at. */
  private boolean deaf;

  private boolean watchesWrites;

  private FrameSocket(Sockets sockets, SocketChannel channel, boolean accepted) throws IOException {
    this.sockets = sockets;
    this.channel = channel;
    input = new SocketInput(sockets, channel, this, accepted);
    output = new SocketOutput(sockets, channel);
    channel.configureBlocking(false);
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
  }

  public static FrameSocket accepted(Sockets sockets, SocketChannel channel) throws IOException {
    try {
      FrameSocket socket = new FrameSocket(sockets, channel, true);
      socket.noteAddresses();
      return socket;
    } catch (IOException | OutOfMemoryError e) {
      channel.close();
      throw e;
    }
  }

  /**
   * Starts to connect.
   *
   * @throws RdmaException if the process has no descriptor left
   */
  public static FrameSocket dial(
      Sockets sockets, InetSocketAddress to, @Nullable InetSocketAddress from, Reader reader)
      throws IOException {
    SocketChannel channel;
    try {
      channel = SocketChannel.open();
    } catch (IOException e) {
      throw Failures.of("cannot open a socket", e);
    }
    try {
      FrameSocket socket = new FrameSocket(sockets, channel, false);
      if (from != null) {
        channel.bind(from);
      }
      socket.reader = reader;
      // Either event goes to serve(), so that the reader hears nothing before this has returned.
      int interest = channel.connect(to) ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT;
      socket.controlKey = sockets.loop.control.register(channel, interest, socket.whenReady);
      return socket;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      channel.close();
      throw e;
    }
  }

  public InetSocketAddress local() {
    return Objects.requireNonNull(local);
  }

  public InetSocketAddress remote() {
    return Objects.requireNonNull(remote);
  }

  public boolean staysOnHost() {
    InetAddress own = local().getAddress();
    return own.isLoopbackAddress() || own.equals(remote().getAddress());
  }

  /**
   * Has a domain serve the socket: the one that does already, or any after {@link #stopReading}.
   */
  public void joinDomain(Sockets domain) {
    if (domain != sockets) {
      sockets = domain;
      input = input.movedTo(domain);
      output = new SocketOutput(domain, channel); // A greeting never fills a socket.
    }
    try {
      if (controlKey == null) {
        controlKey = domain.loop.control.register(channel, SelectionKey.OP_READ, whenReady);
      }
    } catch (ClosedChannelException e) {
      throw new IllegalStateException("only its reader closes a socket", e);
    }
  }

  public boolean isRead() {
    return reader != null;
  }

  public void passTo(Reader next) {
    reader = next;
  }

  /** Leaves its domain in the handshake, so that another can take the socket. */
  public void stopReading() {
    if (controlKey != null) {
      controlKey.cancel();
    }
    controlKey = null;
    reader = null;
  }

  /** Gives up a socket that is no channel's. */
  public SocketChannel detach() {
    stopReading();
    sockets.loop.control.wake(); // The selector holds the descriptor until it has seen the key go.
    return channel;
  }

  /** Returns the bytes that were read, and belong to no frame that was passed on. */
  public ByteBuffer unread() {
    return input.unread();
  }

  /** Starts TLS, behind what has been sent. */
  public void secure(Handshake tls) {
    handshake = new SocketHandshake(sockets, this, tls);
    handshake.start();
  }

  public boolean isEncrypted() {
    return encryption != null;
  }

  /** Returns what a proof of the secret must cover. It is empty with no TLS. */
  public byte[] binding() {
    return encryption == null ? new byte[0] : encryption.fingerprint();
  }

  /** Returns null unless the peer's certificate has been checked. */
  public @Nullable Identity identity() {
    return encryption == null ? null : encryption.peer();
  }

  public void sendPreamble() {
    Preamble.putInto(buffer(Preamble.LENGTH));
    flush();
  }

  /** Sends a frame behind all that was sent before. A broken socket shows at the next read. */
  public void send(Frame frame) {
    add(frame);
    flush();
  }

  /** As {@link #send}, but the frame waits for the next {@link #flush}. */
  public void add(Frame frame) {
    if (remote != null && channel.isOpen()) {
      ByteBuffer out = buffer(Frames.MAX_BYTES);
      int start = out.position();
      try {
        Frames.encode(frame, out);
      } catch (OutOfMemoryError e) {
        out.position(start);
        throw e;
      }
    }
  }

  /** Returns whether the socket has been handed more than it has taken. */
  public boolean isFull() {
    return output.hasBacklog();
  }

  /** Writes the packets that have been gathered. */
  public void flush() {
    if (sockets.writer == this) {
      write(null);
    }
  }

  public void close() {
    leave();
    if (linger != null) {
      linger.cancel();
    }
    linger = null;
    sockets.loop.control.close(channel);
    if (polledKey != null) {
      sockets.keysChanged();
    }
  }

  /** Closes with a reset, which the peer does not take for this process's end. */
  public void reset() {
    try {
      channel.setOption(StandardSocketOptions.SO_LINGER, 0);
    } catch (IOException closed) {
      // There is nothing left to reset.
    }
    close();
  }

  /**
   * Closes once the peer has hung up too. Until then it is read, since bytes that came to a closed
   * socket would reset it, and what it had yet to deliver would be lost.
   */
  public void closeGently() {
    flush();
    leave();
    if (channel.isOpen() && linger == null) {
      linger = new Task(sockets.loop, this::close);
      linger.scheduleAfter(LINGER_NANOS);
      serve();
    }
  }

  @Nullable Reader reader() {
    return reader;
  }

  @Nullable TcpLink link() {
    return link;
  }

  /** Any thread may call this. */
  boolean isOpen() {
    return channel.isOpen();
  }

  @Nullable SocketHandshake handshake() {
    return handshake;
  }

  @Nullable Encryption encryption() {
    return encryption;
  }

  void writeHandshake(ByteBuffer bytes) {
    buffer(Sockets.BUFFER_BYTES);
    sockets.writer = null;
    output.writeAsItIs(bytes);
    afterWrite();
  }

  void handshakeRefused() {
    handshake = null;
    Objects.requireNonNull(reader).unsecured();
  }

  void handshakeFailed(SSLException cause) {
    Reader told = Objects.requireNonNull(reader);
    closeGently();
    told.broke(cause);
  }

  /** Ends the handshake. The records that have come behind it are read next. */
  void secured(Encryption result, ByteBuffer records) {
    handshake = null;
    encryption = result;
    input.keepRecords(records);
    Objects.requireNonNull(reader).secured();
    readOn();
  }

  /** Reads again, since the handshake has caught up with what had come. */
  void readOn() {
    deaf = false;
    updateInterests();
    serve();
  }

  void carry(TcpLink packets) {
    link = packets;
  }

  /** Says whether whoever waits for a message reads this socket, or the control thread does. */
  void setPolled(boolean polled) {
    if (polled == inPolled.isQueued() || !channel.isOpen()) {
      return;
    }
    try {
      if (polledKey == null) {
        polledKey = sockets.register(channel, this);
      }
      sockets.setPolled(inPolled, polled);
      updateInterests();
    } catch (ClosedChannelException closed) {
      // Only this class closes it, and has told the reader.
    }
  }

  /** Returns the domain's buffer, with room for so many bytes at its position. */
  ByteBuffer buffer(int bytes) {
    FrameSocket last = sockets.writer;
    if (last != null && (last != this || sockets.out.remaining() < bytes)) {
      last.write(null);
    }
    sockets.writer = this;
    return sockets.out;
  }

  void write(@Nullable ByteBuffer more) {
    sockets.writer = null;
    if (encryption == null) {
      output.write(more);
    } else {
      output.writeSealed(encryption, more);
    }
    afterWrite();
  }

  /** Does what the socket is ready for, and returns whether anything moved. */
  boolean serve() {
    try {
      if (reader != null && remote == null) {
        finishConnecting(reader);
        return true;
      }
      boolean moved = output.hasBacklog() && drain();
      return linger != null ? discard() : reader != null && (read() || moved);
    } catch (IOException e) {
      if (handshake != null && handshake.isBusy()) {
        deaf = true; // Its last words may be an alert, which says more.
        updateInterests();
        return false;
      }
      // A write that has met a reset leaves only an end of file for the read.
      broke(Objects.requireNonNullElse(output.failure(), e));
    } catch (OutOfMemoryError e) {
      broke(HEAP_FULL); // What was read is lost, and the next session starts from what both ends
      // have.
    } catch (Violation e) {
      if (reader != null) {
        reader.violated(e);
      }
      closeGently();
    }
    return true;
  }

  /** After a reset, the peer's last words may still wait to be read. */
  private boolean read() throws IOException {
    boolean any = !output.gaveUp() && input.read();
    IOException failure = output.failure();
    if (!any && failure != null) {
      throw failure;
    }
    if (any && link != null) {
      link.heard();
    }
    if (encryption != null && reader != null && encryption.owesRecord()) {
      buffer(0);
      flush();
    }
    return any;
  }

  private boolean drain() {
    buffer(Sockets.BUFFER_BYTES);
    sockets.writer = null;
    if (output.hasBacklog()) {
      output.drain();
    }
    afterWrite();
    if (!output.hasBacklog() && link != null) {
      link.hasRoomAgain();
    }
    return !output.hasBacklog();
  }

  /** A failure keeps the interest in writing, so that the socket is served and the reader told. */
  private void afterWrite() {
    boolean wanted = output.hasBacklog() || output.failure() != null;
    if (wanted != watchesWrites) {
      watchesWrites = wanted;
      updateInterests();
    }
  }

  private boolean discard() throws IOException {
    if (!output.hasBacklog()) {
      channel.shutdownOutput();
    }
    // The buffer for reading may be in the middle of this socket's frames.
    ByteBuffer scratch = buffer(Sockets.BUFFER_BYTES);
    sockets.writer = null;
    try {
      if (output.failure() != null || channel.read(scratch) < 0) {
        close();
      }
    } finally {
      scratch.clear();
    }
    return false;
  }

  private void broke(IOException cause) {
    Reader told = reader;
    if (cause instanceof EOFException) {
      close();
    } else {
      reset();
    }
    if (told != null) {
      told.broke(cause);
    }
  }

  private void leave() {
    reader = null;
    link = null;
    handshake = null;
    if (deaf) {
      deaf = false;
      updateInterests();
    }
    if (sockets.writer == this) {
      sockets.writer = null;
      sockets.out.clear();
    }
    if (inPolled.isQueued()) {
      sockets.setPolled(inPolled, false);
      updateInterests();
    }
  }

  private void updateInterests() {
    int interests = deaf ? 0 : SelectionKey.OP_READ | (watchesWrites ? SelectionKey.OP_WRITE : 0);
    boolean polled = inPolled.isQueued();
    if (controlKey != null
        && controlKey.isValid()
        && controlKey.interestOps() != (polled ? 0 : interests)) {
      controlKey.interestOps(polled ? 0 : interests);
      sockets.loop.control.wake();
    }
    if (polledKey != null
        && polledKey.isValid()
        && polledKey.interestOps() != (polled ? interests : 0)) {
      polledKey.interestOps(polled ? interests : 0);
      sockets.keysChanged();
    }
  }

  private void noteAddresses() throws IOException {
    local = (InetSocketAddress) channel.getLocalAddress();
    remote = (InetSocketAddress) channel.getRemoteAddress();
  }

  private void finishConnecting(Reader told) throws IOException {
    if (channel.finishConnect()) {
      noteAddresses();
      updateInterests();
      told.connected();
    }
  }
}
