package org.hotverbs.netty.internal;

import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A plain TCP connection, which the Netty channel's loop reads and writes itself. */
@SuppressWarnings("FutureReturnValueIgnored")
final class TcpConnection implements Connection {
  private final SocketChannel socket;
  private final TcpReadiness readiness;
  private final FirstBytes firstBytes;

  private @Nullable Events events;

  TcpConnection(
      SocketChannel socket, FirstBytes firstBytes, Map<ChannelOption<?>, Object> options) {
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
  public void setTcpOptions(Map<ChannelOption<?>, Object> options) {
    try {
      readiness.config().setOptions(options);
    } catch (ChannelException e) {
      if (socket.isOpen()) {
        throw e;
      }
    }
  }

  @Override
  public ScatteringByteChannel input() {
    return firstBytes.isUsedUp() ? socket : firstBytes;
  }

  @Override
  public GatheringByteChannel output() {
    return socket;
  }

  @Override
  public void watchReads() {
    Events listener = Objects.requireNonNull(events);
    if (firstBytes.hasBytes()) {
      listener.loop().execute(() -> onLoop(listener::readable));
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
    if (reset) {
      setTcpOptions(Map.of(ChannelOption.SO_LINGER, 0));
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

  private void onLoop(Runnable event) {
    EventLoop loop = Objects.requireNonNull(events).loop();
    // The channel may have moved to another loop by the time that the task runs.
    Loops.run(loop, loop.inEventLoop() ? event : () -> onLoop(event));
  }
}
