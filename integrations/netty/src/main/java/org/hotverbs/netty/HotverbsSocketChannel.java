package org.hotverbs.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.netty.internal.LoopState;
import org.hotverbs.netty.internal.Loops;
import org.hotverbs.netty.internal.TcpReadiness;
import org.jspecify.annotations.Nullable;

/**
 * A TCP connection that moves to RDMA while it is busy, for {@code Bootstrap.channel}. It works on
 * any event loop, and with any peer. It copies all bytes, so no buffer is ever registered.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Setting a promise returns that promise.
public final class HotverbsSocketChannel extends AbstractChannel implements SocketChannel {
  private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

  private final java.nio.channels.SocketChannel socket;
  private final InboundBytes inbound = new InboundBytes(this);
  private final SocketConfig config;

  private volatile boolean open = true;
  private volatile boolean outputShutDown;
  private volatile boolean hasMoved;
  private volatile @Nullable SocketStream stream;

  /** A new one serves each registration, once the last has let go of the socket. */
  private TcpReadiness readiness;

  private @Nullable StreamEvents events;
  private @Nullable Future<?> detached;
  private @Nullable ChannelPromise connectPromise;
  private @Nullable CompletableFuture<SocketStream> pending;
  private boolean awaitsRoom;

  public HotverbsSocketChannel() {
    this(null, new OptionValues(), newSocket(), null);
  }

  HotverbsSocketChannel(
      @Nullable HotverbsServerSocketChannel parent,
      OptionValues values,
      java.nio.channels.SocketChannel socket,
      @Nullable SocketStream accepted) {
    super(parent);
    this.socket = socket;
    readiness = new TcpReadiness(socket);
    config = new SocketConfig(this, socket.socket(), readiness.config(), values);
    if (accepted != null) {
      stream = accepted;
      readiness.closeThrough(accepted);
      HotverbsTransport.ACCEPTED.increment();
    }
  }

  /** Returns the device that carries the connection. It is empty before connecting, and on TCP. */
  public Optional<String> device() {
    return Optional.ofNullable(stream).flatMap(SocketStream::device);
  }

  /** Describes the connection, with the reason why it is on TCP. It is empty before connecting. */
  public Optional<ChannelStatus> status() {
    return Optional.ofNullable(stream).map(SocketStream::status);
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
  public @Nullable InetSocketAddress localAddress() {
    return (InetSocketAddress) super.localAddress();
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return (InetSocketAddress) super.remoteAddress();
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public boolean isActive() {
    return open && stream != null;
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
    return whenConnected(
        promise,
        done -> {
          inbound.shutDown();
          done.trySuccess();
        });
  }

  @Override
  public ChannelFuture shutdownOutput() {
    return shutdownOutput(newPromise());
  }

  @Override
  public ChannelFuture shutdownOutput(ChannelPromise promise) {
    return whenConnected(promise, socketUnsafe()::shutdownOutput);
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
            socketUnsafe().shutdownOutput(both);
          }
        });
  }

  @Override
  protected AbstractUnsafe newUnsafe() {
    return new SocketUnsafe();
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
  protected @Nullable SocketAddress remoteAddress0() {
    return socket.socket().getRemoteSocketAddress();
  }

  @Override
  protected void doRegister() {
    Future<?> last = detached;
    if (last != null) {
      readiness = new TcpReadiness(socket);
    }
    StreamEvents next = new StreamEvents(this, LoopState.add(this), readiness);
    events = next;
    SocketStream current = stream;
    if (current != null) {
      readiness.closeThrough(current);
      current.setOptions(config.values.stream(0));
      current.setOwner(next);
    }
    if (last == null) {
      next.attach();
    } else {
      last.addListener(left -> next.state.loop.execute(() -> reattach(next)));
    }
  }

  @Override
  protected void doDeregister() {
    StreamEvents last = Objects.requireNonNull(events);
    events = null;
    last.state.remove(this);
    if (open) {
      detached = last.detach();
    }
  }

  @Override
  protected void doBind(SocketAddress address) throws IOException {
    socket.bind(address);
  }

  @Override
  protected void doBeginRead() {
    inbound.request();
  }

  @Override
  protected Object filterOutboundMessage(Object message) {
    if (message instanceof ByteBuf bytes) {
      return bytes.isDirect() || !bytes.isReadable() || !alloc().isDirectBufferPooled()
          ? bytes
          : direct(bytes);
    } else if (message instanceof FileRegion) {
      return message;
    }
    throw new UnsupportedOperationException(
        "unsupported message type: "
            + message.getClass().getName()
            + "; add an encoder that makes a ByteBuf or a FileRegion of it");
  }

  @Override
  protected void doWrite(ChannelOutboundBuffer flushed) throws IOException {
    SocketStream current = stream;
    StreamEvents own = events;
    if (current == null || own == null || !own.isAttached() || awaitsRoom) {
      return;
    }
    boolean hasRoom = OutboundBytes.write(flushed, current, config.getWriteSpinCount());
    own.wrote(current);
    if (!hasRoom && open) {
      awaitsRoom = true;
      own.watchWrites(current);
    } else if (!flushed.isEmpty()) {
      awaitsRoom = true;
      eventLoop().execute(own::writable);
    }
  }

  @Override
  protected void doShutdownOutput() throws IOException {
    outputShutDown = true;
    Objects.requireNonNull(stream).shutdownOutput();
  }

  @Override
  protected void doDisconnect() throws IOException {
    doClose();
  }

  @Override
  protected void doClose() throws IOException {
    open = false;
    SocketStream current = stream;
    StreamEvents own = events;
    boolean attached = own != null && own.isAttached();
    // With a linger a close waits, so NIO does that on another thread.
    if (current != null && attached && config.getSoLinger() > 0) {
      current.stayOnTcp();
    } else if (current != null) {
      current.close();
    }
    if (attached) {
      readiness.close();
    } else if (current == null) {
      socket.close();
    }
    if (connectPromise != null && !connectPromise.isDone()) {
      connectPromise.tryFailure(new ClosedChannelException());
    }
    if (pending != null) {
      pending.cancel(false);
    }
  }

  @Nullable SocketStream stream() {
    return stream;
  }

  void cancelRead() {
    inbound.cancelRequest();
  }

  void watchReads() {
    SocketStream current = stream;
    if (open && current != null && events != null && events.isAttached()) {
      events.watchReads(current);
    }
  }

  void readable() {
    SocketStream current = stream;
    if (open && current != null) {
      inbound.read(current);
    }
  }

  void writable() {
    if (awaitsRoom) {
      awaitsRoom = false;
      socketUnsafe().flushAgain();
    }
  }

  /**
   * Something else has closed the socket. A connect that fails does so too, and says why itself.
   */
  void socketClosed() {
    if (stream != null) {
      unsafe().close(unsafe().voidPromise());
    }
  }

  void noteMove() {
    if (!hasMoved) {
      hasMoved = true;
      (parent() == null ? HotverbsTransport.DIALLED : HotverbsTransport.ACCEPTED).decrement();
    }
  }

  private static java.nio.channels.SocketChannel newSocket() {
    try {
      return java.nio.channels.SocketChannel.open();
    } catch (IOException e) {
      throw new ChannelException("cannot open a socket", e);
    }
  }

  private SocketUnsafe socketUnsafe() {
    return (SocketUnsafe) unsafe();
  }

  /** The JDK would copy a heap buffer too, and again at each write that is cut short. */
  private ByteBuf direct(ByteBuf bytes) {
    ByteBuf copy =
        alloc()
            .directBuffer(bytes.readableBytes())
            .writeBytes(bytes, bytes.readerIndex(), bytes.readableBytes());
    bytes.release();
    return copy;
  }

  private void reattach(StreamEvents next) {
    if (open && next.equals(events)) {
      next.attach();
      inbound.resume();
      awaitsRoom = true;
      writable();
    }
  }

  private ChannelFuture whenConnected(ChannelPromise promise, Consumer<ChannelPromise> action) {
    if (!eventLoop().inEventLoop()) {
      eventLoop().execute(() -> whenConnected(promise, action));
    } else if (!open) {
      promise.tryFailure(new ClosedChannelException());
    } else if (stream == null) {
      promise.tryFailure(new NotYetConnectedException());
    } else {
      action.accept(promise);
    }
    return promise;
  }

  private final class SocketUnsafe extends AbstractUnsafe {
    @Override
    public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
      if (promise.isDone() || !ensureOpen(promise)) {
        return;
      } else if (isActive() || connectPromise != null) {
        promise.tryFailure(
            isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
        return;
      }
      connectPromise = promise;
      StreamOptions options;
      try {
        options = config.values.stream(config.getConnectTimeoutMillis());
      } catch (IllegalArgumentException e) {
        failedToConnect(e);
        return;
      }
      promise.addListener(
          attempt -> {
            if (attempt.isCancelled()) {
              close(voidPromise());
            }
          });
      StreamEvents own = Objects.requireNonNull(events);
      readiness.config().setConnectTimeoutMillis(config.getConnectTimeoutMillis());
      readiness
          .connect(to, from)
          .addListener(tcp -> Loops.run(own.state.loop, () -> dialled(tcp, options, own)));
    }

    void flushAgain() {
      flush0();
    }

    private void dialled(Future<?> tcp, StreamOptions options, StreamEvents own) {
      if (!tcp.isSuccess() || !open) {
        failedToConnect(tcp.isSuccess() ? new ClosedChannelException() : tcp.cause());
        return;
      }
      HotverbsTransport.DIALLED.increment();
      pending = SocketStream.connected(socket, options, own);
      pending.whenComplete(
          (made, failure) -> {
            if (!Loops.run(own.state.loop, () -> connected(made, failure))) {
              discard(made);
            }
          });
    }

    private void connected(@Nullable SocketStream made, @Nullable Throwable failure) {
      if (made == null || !open) {
        discard(made);
        failedToConnect(failure == null ? new ClosedChannelException() : Loops.cause(failure));
        return;
      }
      stream = made;
      readiness.closeThrough(made);
      if (config.getSoLinger() >= 0) {
        config.setSoLinger(config.getSoLinger());
      }
      Objects.requireNonNull(connectPromise).trySuccess();
      // Also if a listener of the promise has closed it, so that channelInactive has its partner.
      pipeline().fireChannelActive();
      inbound.resume();
    }

    private void failedToConnect(Throwable cause) {
      Objects.requireNonNull(connectPromise).tryFailure(cause);
      close(voidPromise());
    }

    private static void discard(@Nullable SocketStream unwanted) {
      if (unwanted != null) {
        unwanted.close();
      }
    }
  }
}
