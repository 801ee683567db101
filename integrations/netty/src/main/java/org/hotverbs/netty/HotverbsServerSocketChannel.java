package org.hotverbs.netty;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.channel.Listener;
import org.hotverbs.netty.internal.Arrival;
import org.hotverbs.netty.internal.Connector;
import org.hotverbs.netty.internal.EndpointLease;
import org.hotverbs.netty.internal.Housekeeping;
import org.hotverbs.netty.internal.LoopChannels;
import org.hotverbs.netty.internal.LoopDomain;
import org.hotverbs.netty.internal.Loops;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A server for {@link HotverbsSocketChannel}s, for {@code ServerBootstrap.channel}. It works on any
 * event loop, and listens on the TCP address that it is bound to, where clients set their links up.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class HotverbsServerSocketChannel extends AbstractServerChannel
    implements ServerSocketChannel {
  private final ServerConfig config = new ServerConfig(this, this::stopAccepting);

  /** Children that the pipeline has not asked for. The closing thread empties it too. */
  private final Queue<HotverbsSocketChannel> backlog = new ConcurrentLinkedQueue<>();

  @SuppressWarnings("NullAway.Init") // The superclass's constructor has newUnsafe() set it.
  private Unsafe outerUnsafe;

  private final AtomicBoolean released = new AtomicBoolean();
  private volatile boolean open = true;
  private volatile @Nullable EndpointLease lease;
  private volatile @Nullable Listener listener;
  private boolean wanted;

  public HotverbsServerSocketChannel() {}

  @Override
  public ServerSocketChannelConfig config() {
    return config;
  }

  @Override
  public Unsafe unsafe() {
    return outerUnsafe;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    Listener bound = listener;
    return bound == null ? null : bound.address();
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
    return open && listener != null;
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    ServerUnsafe own = new ServerUnsafe();
    outerUnsafe =
        new ForwardingUnsafe(own) {
          @Override
          public void bind(SocketAddress address, ChannelPromise promise) {
            own.bindOnceStarted(address, promise);
          }
        };
    return own;
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return true;
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return localAddress();
  }

  @Override
  protected void doRegister() {
    LoopChannels.add(this);
  }

  @Override
  protected void doDeregister() {
    LoopChannels.remove(this);
  }

  @Override
  protected void doBind(SocketAddress address) throws BindException {
    if (listener != null) {
      throw new AlreadyBoundException();
    }
    EndpointLease own = Objects.requireNonNull(lease);
    try {
      listener =
          own.endpoint()
              .listen(
                  Connector.inet(address),
                  request -> arrived(Arrival.of(request, own)),
                  config.values.allowsTcp()
                      ? (socket, firstBytes) -> arrived(Arrival.ofTcp(socket, firstBytes))
                      : null);
    } catch (RdmaException e) {
      throw cannotBind(e);
    }
  }

  @Override
  protected void doBeginRead() {
    wanted = true;
    if (!backlog.isEmpty()) {
      eventLoop().execute(this::deliver);
    }
  }

  @Override
  protected void doClose() {
    boolean wasOpen = !released.getAndSet(true);
    open = false;
    Listener bound = listener;
    EndpointLease own = lease;
    if (wasOpen && bound != null) {
      bound.close();
    }
    if (wasOpen && own != null) {
      own.release();
    }
    dropBacklog();
  }

  private void stopAccepting() {
    wanted = false;
  }

  private void arrived(Arrival arrival) {
    Loops.executor(eventLoop()).execute(() -> enqueue(arrival));
  }

  private void enqueue(Arrival arrival) {
    if (!open || !eventLoop().inEventLoop()) {
      arrival.reject("the server was closed");
      return;
    } else if (backlog.size() >= Math.max(1, config.getBacklog())) {
      arrival.reject("the server's backlog is full; raise SO_BACKLOG there, or accept sooner");
      return;
    }
    HotverbsSocketChannel child =
        new HotverbsSocketChannel(this, new OptionValues(config.values), arrival);
    backlog.add(child);
    if (!open) {
      dropBacklog();
    } else if (wanted) {
      deliver();
    } else {
      // A client of TCP is connected while it waits, too. The child's own loop is not known yet.
      child.link(eventLoop());
    }
  }

  @SuppressWarnings("deprecation") // Netty hands out only the old Handle.
  private void deliver() {
    if (!wanted || !open || !isRegistered() || backlog.isEmpty()) {
      return;
    }
    RecvByteBufAllocator.Handle limit = unsafe().recvBufAllocHandle();
    limit.reset(config);
    for (HotverbsSocketChannel child = backlog.poll();
        child != null;
        child = limit.continueReading() ? backlog.poll() : null) {
      wanted = false;
      limit.incMessagesRead(1);
      pipeline().fireChannelRead(child);
    }
    limit.readComplete();
    pipeline().fireChannelReadComplete();
  }

  private void dropBacklog() {
    for (HotverbsSocketChannel child = backlog.poll(); child != null; child = backlog.poll()) {
      child.unsafe().closeForcibly();
    }
  }

  private static BindException cannotBind(Throwable cause) {
    BindException failure = new BindException(cause.getMessage());
    failure.initCause(cause);
    return failure;
  }

  private final class ServerUnsafe extends AbstractUnsafe {
    @Override
    public void connect(SocketAddress remote, SocketAddress local, ChannelPromise promise) {
      promise.tryFailure(new UnsupportedOperationException("a server channel cannot connect"));
    }

    /** Closing a listener waits until its port is free. */
    @Override
    protected @Nullable Executor prepareToClose() {
      open = false;
      return listener == null || eventLoop().isShuttingDown() ? null : Housekeeping::execute;
    }

    void bindOnceStarted(SocketAddress address, ChannelPromise promise) {
      LoopDomain.lease(eventLoop(), config.values.endpoint(Arrival.SETUP_MILLIS))
          .whenCompleteAsync(
              (given, failure) -> {
                if (failure != null) {
                  promise.tryFailure(cannotBind(Loops.cause(failure)));
                  return;
                } else if (open && lease == null) {
                  lease = given;
                } else {
                  given.release();
                }
                bind(address, promise);
              },
              Loops.executor(eventLoop()));
    }
  }
}
