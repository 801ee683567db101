package org.hotverbs.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.hotverbs.netty.internal.Arrival;
import org.hotverbs.netty.internal.Connection;
import org.hotverbs.netty.internal.Connector;
import org.hotverbs.netty.internal.LoopChannels;
import org.hotverbs.netty.internal.Loops;
import org.jspecify.annotations.Nullable;

/**
 * A connection over Hotverbs, for {@code Bootstrap.channel}. It works on any event loop, and its
 * peer is a {@link HotverbsServerSocketChannel}. It copies all bytes, so no buffer is ever
 * registered.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Setting a promise returns that promise.
public final class HotverbsSocketChannel extends AbstractChannel implements SocketChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  private final InboundBytes inbound = new InboundBytes(this);
  private final SocketConfig config;
  private final @Nullable Arrival arrival;

  // The superclass's constructor has newUnsafe() set these.
  @SuppressWarnings("NullAway.Init")
  private SocketUnsafe socketUnsafe;

  @SuppressWarnings("NullAway.Init")
  private Unsafe outerUnsafe;

  private volatile boolean open = true;
  private volatile boolean outputShutDown;
  private volatile @Nullable Connection connection;
  private volatile @Nullable InetSocketAddress local;
  private volatile @Nullable InetSocketAddress remote;

  /** The loop of an accepted channel whose link is still being set up. */
  private volatile @Nullable EventLoop futureLoop;

  private @Nullable ChannelPromise connectPromise;
  private @Nullable Connector connector;
  private boolean awaitsRoom;

  /** A write has failed, and will again once what the peer sent before has been read. */
  private @Nullable FailedWrite failedWrite;

  private record FailedWrite(ChannelOutboundBuffer flushed, IOException cause) {}

  public HotverbsSocketChannel() {
    super(null);
    config = new SocketConfig(this, new OptionValues(), inbound::cancelRequest);
    arrival = null;
  }

  HotverbsSocketChannel(HotverbsServerSocketChannel parent, OptionValues values, Arrival arrival) {
    super(parent);
    this.arrival = arrival;
    config = new SocketConfig(this, values, inbound::cancelRequest);
    local = arrival.localAddress();
    remote = arrival.remoteAddress();
  }

  /** Returns the device that carries the connection. It is empty before connecting, and on TCP. */
  public Optional<String> device() {
    return Optional.ofNullable(connection).flatMap(Connection::device);
  }

  @Override
  public @Nullable ServerSocketChannel parent() {
    return (ServerSocketChannel) super.parent();
  }

  @Override
  public SocketChannelConfig config() {
    return config;
  }

  @Override
  public ChannelMetadata metadata() {
    return METADATA;
  }

  @Override
  public Unsafe unsafe() {
    return outerUnsafe;
  }

  @Override
  public EventLoop eventLoop() {
    EventLoop chosen = futureLoop;
    return chosen != null ? chosen : super.eventLoop();
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return local;
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return remote;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && (connection != null || arrival != null);
  }

  @Override
  public boolean isInputShutdown() {
    return inbound.isShutDown() || !isActive();
  }

  @Override
  public boolean isOutputShutdown() {
    return outputShutDown || !isActive();
  }

  @Override
  public boolean isShutdown() {
    return isInputShutdown() && isOutputShutdown();
  }

  @Override
  public ChannelFuture shutdownInput() {
    return shutdownInput(newPromise());
  }

  @Override
  public ChannelFuture shutdownInput(ChannelPromise promise) {
    return whenConnected(promise, this::endInput);
  }

  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    return whenConnected(promise, socketUnsafe::shutdownOutput);
  }

  @Override
  public ChannelFuture shutdown() {
    return shutdown(newPromise());
  }

  @Override
  public ChannelFuture shutdown(ChannelPromise promise) {
    return whenConnected(
        promise,
        both -> {
          inbound.shutDown();
          if (outputShutDown) {
            both.trySuccess();
          } else {
            socketUnsafe.shutdownOutput(both);
          }
        });
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    socketUnsafe = new SocketUnsafe();
    outerUnsafe =
        new ForwardingUnsafe(socketUnsafe) {
          @Override
          public void register(EventLoop loop, ChannelPromise promise) {
            if (arrival != null && connection == null && open) {
              registerOnceLinked(loop, promise);
            } else {
              super.register(loop, promise);
            }
          }
        };
    return socketUnsafe;
  }

  @Override
  protected boolean isCompatible(EventLoop loop) {
    return true;
  }

  @Override
  protected @Nullable SocketAddress localAddress0() {
    return local;
  }

  @Override
  protected @Nullable SocketAddress remoteAddress0() {
    return remote;
  }

  @Override
  protected void doRegister() {
    LoopChannels.add(this);
    if (connection != null) {
      eventLoop().execute(this::resume);
    }
  }

  @Override
  protected void doDeregister() {
    LoopChannels.remove(this);
  }

  /** Only notes the address, which is bound when the channel connects. */
  @Override
  protected void doBind(SocketAddress address) {
    if (local != null) {
      throw new AlreadyBoundException();
    }
    local = Connector.inet(address);
  }

  @Override
  protected void doBeginRead() {
    inbound.request();
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf || message instanceof FileRegion) {
      return message;
    }
    throw new UnsupportedOperationException(
        "unsupported message type: "
            + message.getClass().getName()
            + "; add an encoder that makes a ByteBuf or a FileRegion of it");
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer flushed) throws IOException {
    Connection current = connection;
    if (current == null || awaitsRoom) {
      return;
    }
    try {
      if (!OutboundBytes.write(flushed, current, config.getWriteSpinCount()) && open) {
        awaitsRoom = true;
        current.watchWrites();
      }
    } catch (IOException e) {
      // TCP takes one more write after the peer has closed, and so lets its last words be read.
      failedWrite = null;
      if (!current.hasEnded() || !config.isAutoClose() || !inbound.readsToTheEnd()) {
        throw e;
      }
      failedWrite = new FailedWrite(flushed, e);
      inbound.request();
    }
  }

  @Override
  protected void doShutdownOutput() throws IOException {
    outputShutDown = true;
    Objects.requireNonNull(connection).shutdownOutput();
  }

  @Override
  protected void doDisconnect() {
    doClose();
  }

  @Override
  protected void doClose() {
    if (!open) {
      return;
    }
    open = false;
    Connection current = connection;
    if (current != null) {
      current.close(config.getSoLinger() == 0);
      // Netty would only say that the channel is closed, which gRPC does not retry.
      FailedWrite failed = failedWrite;
      while (failed != null && !failed.flushed.isEmpty()) {
        failed.flushed.remove(failed.cause);
      }
    } else if (arrival != null) {
      arrival.reject("the server closed the connection");
    } else if (connector != null && connectPromise != null) {
      connector.cancel();
      connectPromise.tryFailure(new ClosedChannelException());
    }
  }

  /** Starts setting up the link of an accepted channel, unless that has been done. */
  CompletableFuture<Connection> link(EventLoop loop) {
    return Objects.requireNonNull(arrival)
        .accept(loop, config.values.endpoint(Arrival.SETUP_MILLIS), config.values.tcp());
  }

  /** Returns the connection while its events may reach the pipeline. */
  @Nullable Connection usableConnection() {
    return open && isRegistered() ? connection : null;
  }

  /** The link is made in the domain of the channel's own loop, which is known only now. */
  private void registerOnceLinked(EventLoop loop, ChannelPromise promise) {
    futureLoop = loop;
    link(loop)
        .whenCompleteAsync(
            (linked, failure) -> {
              if (failure == null && !loop.isShuttingDown()) {
                attach(linked);
                socketUnsafe.register(loop, promise);
                futureLoop = null;
              } else {
                // A handler of the server may be counting its children by their close futures.
                socketUnsafe.close(socketUnsafe.voidPromise());
                promise.tryFailure(
                    failure != null ? Loops.cause(failure) : new ClosedChannelException());
              }
            },
            Loops.executor(loop));
  }

  private void attach(Connection made) {
    connection = made;
    local = made.localAddress();
    remote = made.remoteAddress();
    if (open) {
      made.start(new Events());
      config.values.watchTcp(made::setTcpOptions);
    } else {
      made.close(true);
    }
  }

  /** Goes on with what was asked for while the channel had no loop or no link. */
  private void resume() {
    inbound.resume();
    awaitsRoom = false;
    socketUnsafe.flush0();
  }

  private void endInput(ChannelPromise promise) {
    inbound.shutDown();
    promise.trySuccess();
  }

  private ChannelFuture whenConnected(ChannelPromise promise, Consumer<ChannelPromise> action) {
    if (!eventLoop().inEventLoop()) {
      eventLoop().execute(() -> whenConnected(promise, action));
    } else if (!open) {
      promise.tryFailure(new ClosedChannelException());
    } else if (connection == null) {
      promise.tryFailure(new NotYetConnectedException());
    } else {
      action.accept(promise);
    }
    return promise;
  }

  private final class Events implements Connection.Events {
    @Override
    public EventLoop loop() {
      return eventLoop();
    }

    @Override
    public void readable() {
      Connection current = usableConnection();
      if (current != null) {
        inbound.read(current);
        if (failedWrite != null) {
          socketUnsafe.flush0();
        }
      }
    }

    @Override
    public void writable() {
      awaitsRoom = false;
      if (usableConnection() != null) {
        socketUnsafe.flush0();
      }
    }

    @Override
    public void closed() {
      socketUnsafe.close(socketUnsafe.voidPromise());
    }
  }

  private final class SocketUnsafe extends AbstractUnsafe {
    @Override
    public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
      if (promise.isDone() || !ensureOpen(promise)) {
        return;
      } else if (isActive() || connector != null) {
        promise.tryFailure(
            isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
        return;
      }
      try {
        connector =
            new Connector(
                eventLoop(),
                Connector.inet(to),
                from == null ? local : Connector.inet(from),
                config.getConnectTimeoutMillis(),
                config.values.allowsTcp() ? config.values.tcp() : null,
                this::connected,
                this::failedToConnect);
        connectPromise = promise;
        connector.start(config.values::endpoint);
      } catch (RuntimeException e) {
        promise.tryFailure(e);
        close(voidPromise());
        return;
      }
      if (!promise.isVoid()) {
        promise.addListener(
            done -> {
              if (done.isCancelled()) {
                close(voidPromise());
              }
            });
      }
    }

    @Override
    protected void flush0() {
      super.flush0();
    }

    private void connected(Connection made) {
      attach(made);
      Objects.requireNonNull(connectPromise).trySuccess();
      // Also if a listener of the promise has closed it, so that channelInactive has its partner.
      pipeline().fireChannelActive();
      inbound.resume();
    }

    private void failedToConnect(Throwable cause) {
      Objects.requireNonNull(connectPromise).tryFailure(cause);
      close(voidPromise());
    }
  }
}
