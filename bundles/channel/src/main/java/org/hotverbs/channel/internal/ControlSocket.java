package org.hotverbs.channel.internal;

import java.io.EOFException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.jspecify.annotations.Nullable;

/** The TCP connection of one link. It blocks during the handshake, and not once it is watched. */
final class ControlSocket implements AutoCloseable {
  final SocketChannel channel;

  private ByteBuffer in = ByteBuffer.allocate(Frames.LENGTH_BYTES);

  ControlSocket(SocketChannel channel) {
    this.channel = channel;
  }

  void connect(InetSocketAddress address, long deadline) throws IOException {
    channel.socket().connect(address, Nanos.millisUntil(deadline));
    sendPromptly();
  }

  void sendPromptly() throws IOException {
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
  }

  InetSocketAddress local() throws IOException {
    return (InetSocketAddress) channel.getLocalAddress();
  }

  InetSocketAddress remote() throws IOException {
    return (InetSocketAddress) channel.getRemoteAddress();
  }

  /** Never waits for long: all that a link ever sends fits the socket's buffer. */
  void write(Frame frame) throws IOException {
    // A pending interrupt would close the socket, and with it a link that others use.
    boolean interrupted = Thread.interrupted();
    try {
      channel.write(Frames.encode(frame));
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Writes if it can. A broken socket shows at the next read. */
  void tell(Frame frame) {
    try {
      write(frame);
    } catch (IOException e) {
      Hub.LOG.log(Level.DEBUG, "cannot write to a channel's peer", e);
    }
  }

  /** Waits for one frame. */
  Frame read(long deadline) throws IOException {
    while (true) {
      if (Nanos.until(deadline) <= 0) {
        throw new SocketTimeoutException("no answer");
      }
      channel.socket().setSoTimeout(Nanos.millisUntil(deadline));
      int count = channel.socket().getInputStream().read(in.array(), in.position(), in.remaining());
      in.position(in.position() + requireOpen(count));
      Frame frame = completeFrame();
      if (frame != null) {
        return frame;
      }
    }
  }

  /** Returns a frame, or null if none has come whole. */
  @Nullable Frame poll() throws IOException {
    Frame frame = null;
    while (frame == null && requireOpen(channel.read(in)) > 0) {
      frame = completeFrame();
    }
    return frame;
  }

  private static int requireOpen(int count) throws EOFException {
    if (count < 0) {
      throw new EOFException("the peer hung up");
    }
    return count;
  }

  /** Reads stop at the end of a frame, so no byte is left behind when the watcher takes over. */
  private @Nullable Frame completeFrame() {
    if (in.hasRemaining()) {
      return null;
    }
    int length = Frames.length(in);
    if (length > in.capacity()) {
      in = ByteBuffer.allocate(length).put(in.flip());
      return null;
    }
    Frame frame = Frames.decode(in.position(Frames.LENGTH_BYTES));
    in = ByteBuffer.allocate(Frames.LENGTH_BYTES);
    return frame;
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      Hub.LOG.log(Level.DEBUG, "cannot close a channel's socket", e);
    }
  }
}
