package org.hotverbs.netty;

import io.netty.channel.ChannelFuture;
import io.netty.util.concurrent.Future;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.netty.internal.LoopState;
import org.hotverbs.netty.internal.Loops;
import org.hotverbs.netty.internal.ProgressTask;
import org.hotverbs.netty.internal.TcpReadiness;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;

/**
 * Joins a channel's stream and its socket to one event loop. Unless said, it is used on that loop.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class StreamEvents implements SocketStream.Owner {
  final LoopState state;

  private final HotverbsSocketChannel channel;
  private final TcpReadiness readiness;
  private final Runnable onInput = this::onInput;
  private final Runnable onRoom = this::onRoom;
  private final Runnable onSocketReadable = this::onSocketReadable;
  private volatile @Nullable ProgressTask progress;
  private boolean attached;
  private boolean watchesSocket;
  private boolean inputQueued;
  private boolean watchesRoom;

  StreamEvents(HotverbsSocketChannel channel, LoopState state, TcpReadiness readiness) {
    this.channel = channel;
    this.state = state;
    this.readiness = readiness;
  }

  /** Has the socket watched. */
  ChannelFuture attach() {
    attached = true;
    readiness.whenReadable(() -> Loops.run(state.loop, onSocketReadable));
    readiness.closeFuture().addListener(closed -> Loops.run(state.loop, this::onClosed));
    return readiness.registerBeside(state.loop);
  }

  /** Leaves the loop, and the socket open. */
  Future<?> detach() {
    boolean was = attached;
    attached = false;
    return was ? readiness.deregister() : state.loop.newSucceededFuture(null);
  }

  boolean isAttached() {
    return attached;
  }

  /** Asks to be told once when a read would find bytes, the end or a failure. */
  void watchReads(SocketStream stream) {
    if (!watchesSocket) {
      // Also after a move: the peer may come back to TCP, or end.
      watchesSocket = true;
      readiness.read();
    }
    if (!inputQueued && stream.hasInput()) {
      inputQueued = true;
      state.loop.execute(onInput);
    }
  }

  /** Asks to be told when a write that was cut short can go on. */
  void watchWrites(SocketStream stream) {
    if (!watchesRoom && stream.waitsForSocket()) {
      watchesRoom = true;
      readiness.awaitRoom().addListener(room -> Loops.run(state.loop, this::onSocketRoom));
    }
  }

  void wrote(SocketStream stream) {
    ProgressTask task = progress;
    if (task != null && !stream.waitsForSocket()) {
      task.wrote();
    }
  }

  @Override
  public Rdma rdma() {
    Rdma own = channel.config().getOption(HotverbsChannelOption.RDMA);
    return own != null ? own : LoopState.defaultRdma();
  }

  @Override
  public Domain domain() {
    LoopState.LoopDomain opened = state.domain(rdma());
    progress = opened.progress();
    return opened.domain();
  }

  @Override
  public void readable() {
    Loops.run(state.loop, onInput);
  }

  @Override
  public void writable() {
    Loops.run(state.loop, onRoom);
  }

  @Override
  public void moved() {
    channel.noteMove();
  }

  private void onSocketReadable() {
    watchesSocket = false;
    SocketStream stream = channel.stream();
    if (attached && stream != null) {
      stream.socketReadable();
      channel.readable();
    }
  }

  private void onInput() {
    inputQueued = false;
    if (attached) {
      channel.readable();
    }
  }

  private void onSocketRoom() {
    watchesRoom = false;
    onRoom();
  }

  private void onRoom() {
    if (attached) {
      channel.writable();
    }
  }

  private void onClosed() {
    if (attached) {
      channel.socketClosed();
    }
  }
}
