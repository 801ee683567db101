package org.hotverbs.netty.internal;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A plain TCP connection, which the Netty channel's loop reads and writes itself. */
@SuppressWarnings("FutureReturnValueIgnored")
final class TcpConnection implements Connection, ScatteringByteChannel {
  private final SocketChannel socket;
  private final TcpReadiness readiness;

  /** What the listener has read to find out that this is no Hotverbs client. */
  private final ByteBuffer firstBytes;

  private @Nullable Events events;

  TcpConnection(
      SocketChannel socket, ByteBuffer firstBytes, Map<ChannelOption<?>, Object> options) {
    this.socket = socket;
    this.firstBytes = firstBytes;
    readiness = new TcpReadiness(socket);
    try {
      readiness.config().setOptions(options);
    } catch (RuntimeException e) {
      readiness.unsafe().closeForcibly();
      throw e;
    }
  }

  ChannelFuture register(EventLoop loop) {
    return readiness.registerBeside(loop);
  }

  /** Connects, once it is registered. The caller keeps the time. */
  ChannelFuture connect(InetSocketAddress remote, @Nullable InetSocketAddress local) {
    readiness.config().setConnectTimeoutMillis(0);
    return readiness.connect(remote, local);
  }

  @Override
  public void start(Events listener) {
    events = listener;
    Runnable readable = listener::readable;
    readiness.whenReadable(() -> onLoop(readable));
    readiness.closeFuture().addListener(closed -> onLoop(listener::closed));
  }

  @Override
  public ScatteringByteChannel input() {
    return firstBytes.hasRemaining() ? this : socket;
  }

  @Override
  public GatheringByteChannel output() {
    return socket;
  }

  @Override
  public void watchReads() {
    Events listener = Objects.requireNonNull(events);
    if (firstBytes.hasRemaining()) {
      listener.loop().execute(listener::readable);
    } else {
      readiness.read();
    }
  }

  @Override
  public void watchWrites() {
    readiness.awaitRoom().addListener(room -> onLoop(Objects.requireNonNull(events)::writable));
  }

  @Override
  public boolean hasEnded() {
    return false;
  }

  @Override
  public void shutdownOutput() throws IOException {
    socket.shutdownOutput();
  }

  @Override
  public void close(boolean reset) {
    if (reset && socket.isOpen()) {
      readiness.config().setSoLinger(0);
    }
    readiness.close();
  }

  @Override
  public InetSocketAddress localAddress() {
    return readiness.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return readiness.remoteAddress();
  }

  @Override
  public Optional<String> device() {
    return Optional.empty();
  }

  @Override
  public int read(ByteBuffer into) {
    int bytes = Math.min(into.remaining(), firstBytes.remaining());
    into.put(firstBytes.slice(firstBytes.position(), bytes));
    firstBytes.position(firstBytes.position() + bytes);
    return bytes;
  }

  @Override
  public long read(ByteBuffer[] parts, int first, int count) {
    long bytes = 0;
    for (int i = first; i < first + count; i++) {
      bytes += read(parts[i]);
    }
    return bytes;
  }

  @Override
  public long read(ByteBuffer[] parts) {
    return read(parts, 0, parts.length);
  }

  @Override
  public boolean isOpen() {
    return socket.isOpen();
  }

  @Override
  public void close() {
    close(false);
  }

  private void onLoop(Runnable event) {
    Loops.run(Objects.requireNonNull(events).loop(), event);
  }
}
