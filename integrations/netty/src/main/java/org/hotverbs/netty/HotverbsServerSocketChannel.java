package org.hotverbs.netty;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.netty.internal.AcceptReadiness;
import org.hotverbs.netty.internal.LoopState;
import org.hotverbs.netty.internal.Loops;
import org.jspecify.annotations.Nullable;

/**
 * A TCP server whose connections can move to RDMA, for {@code ServerBootstrap.channel}. It works on
 * any event loop, takes any client, and needs no port but its own.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class HotverbsServerSocketChannel extends AbstractServerChannel
    implements ServerSocketChannel {
  private static final long PORT_RELEASE_MILLIS = 1000;

  private final OptionValues values = new OptionValues();
  private final java.nio.channels.ServerSocketChannel socket = newSocket();
  private final AcceptReadiness readiness = new AcceptReadiness(socket, this::acceptable);
  private final ServerConfig config =
      new ServerConfig(this, socket.socket(), readiness.config(), values);

  /** Those that had to greet first, and have yet to be asked for. */
  private final Queue<HotverbsSocketChannel> greeted = new ArrayDeque<>();

  private volatile boolean open = true;
  private @Nullable LoopState state;
  private boolean attached;
  private boolean wanted;

  public HotverbsServerSocketChannel() {}

  @Override
  public ServerSocketChannelConfig config() {
    return config;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return (InetSocketAddress) super.localAddress();
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return null;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && socket.socket().isBound();
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return true;
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return socket.socket().getLocalSocketAddress();
  }

  @Override
  protected void doRegister() {
    state = LoopState.add(this);
    if (!attached) {
      attached = true;
      readiness.registerBeside(eventLoop());
      readiness
          .closeFuture()
          .addListener(closed -> Loops.run(eventLoop(), () -> unsafe().close(voidPromise())));
    }
  }

  @Override
  protected void doDeregister() {
    Objects.requireNonNull(state).remove(this);
  }

  @Override
  protected void doBind(SocketAddress address) throws IOException {
    values.stream(0); // Fails for options that do not go together.
    socket.bind(address, config.getBacklog());
  }

  @Override
  protected void doBeginRead() {
    wanted = true;
    if (greeted.isEmpty()) {
      readiness.read();
    } else {
      eventLoop().execute(this::accept);
    }
  }

  @Override
  protected void doClose() throws IOException {
    open = false;
    greeted.forEach(child -> child.unsafe().closeForcibly());
    greeted.clear();
    if (!attached) {
      socket.close();
      return;
    }
    ChannelFuture closed = readiness.close();
    // The port is free once the selector has let go of the socket, which another loop's does
    // unseen.
    EventLoop selecting = closed.channel().eventLoop();
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PORT_RELEASE_MILLIS);
    while (!selecting.inEventLoop()
        && (socket.isOpen() || socket.isRegistered())
        && deadline - System.nanoTime() > 0) {
      LockSupport.parkNanos(100_000);
    }
  }

  void cancelRead() {
    wanted = false;
  }

  private static java.nio.channels.ServerSocketChannel newSocket() {
    try {
      return java.nio.channels.ServerSocketChannel.open();
    } catch (IOException e) {
      throw new ChannelException("cannot open a socket", e);
    }
  }

  private void acceptable() {
    Loops.run(eventLoop(), this::accept);
  }

  @SuppressWarnings("deprecation") // Netty hands out only the old Handle.
  private void accept() {
    if (!wanted || !isActive() || !isRegistered()) {
      return;
    }
    RecvByteBufAllocator.Handle limit = unsafe().recvBufAllocHandle();
    limit.reset(config);
    Exception failure = null;
    try {
      for (HotverbsSocketChannel child = next();
          child != null;
          child = open && limit.continueReading() ? next() : null) {
        wanted = false;
        limit.incMessagesRead(1);
        pipeline().fireChannelRead(child);
      }
    } catch (IOException | RuntimeException e) {
      failure = e;
    }
    limit.readComplete();
    pipeline().fireChannelReadComplete();
    if (failure != null) {
      pipeline().fireExceptionCaught(failure);
    }
    if (wanted && open) {
      doBeginRead();
    }
  }

  /** Returns the next child, or null if there is none yet. */
  private @Nullable HotverbsSocketChannel next() throws IOException {
    java.nio.channels.SocketChannel accepted = greeted.isEmpty() ? socket.accept() : null;
    if (accepted == null) {
      return greeted.poll();
    }
    CompletableFuture<@Nullable SocketStream> taken;
    try {
      accepted.configureBlocking(false);
      taken = SocketStream.accepted(accepted, values.stream(0));
    } catch (IOException | RuntimeException e) {
      accepted.close();
      throw e;
    }
    if (taken.isDone()) {
      SocketStream stream = taken.join();
      return stream == null ? null : child(accepted, stream);
    }
    taken.thenAccept(stream -> admitted(accepted, stream));
    return null;
  }

  private void admitted(java.nio.channels.SocketChannel accepted, @Nullable SocketStream stream) {
    if (stream == null) {
      return;
    }
    Runnable deliver =
        () -> {
          if (open) {
            greeted.add(child(accepted, stream));
            eventLoop().execute(this::accept);
          } else {
            stream.close();
          }
        };
    if (!Loops.run(eventLoop(), deliver)) {
      stream.close();
    }
  }

  private HotverbsSocketChannel child(
      java.nio.channels.SocketChannel accepted, SocketStream stream) {
    return new HotverbsSocketChannel(this, new OptionValues(values), accepted, stream);
  }
}
