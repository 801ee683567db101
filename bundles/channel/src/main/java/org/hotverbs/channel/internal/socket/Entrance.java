package org.hotverbs.channel.internal.socket;

import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.channel.internal.session.ChannelEvents;
import org.hotverbs.channel.internal.session.Totals;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/** Makes streams of new sockets. The usual one takes no thread, timer or system call. */
public final class Entrance {
  private static final long REFUSAL_LOG_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final AtomicLong REFUSAL_LOGGED =
      new AtomicLong(System.nanoTime() - REFUSAL_LOG_NANOS);

  private Entrance() {}

  public static CompletableFuture<SocketStream> connected(
      SocketChannel socket, StreamOptions options, SocketStream.Owner owner) {
    MovableStream stream = new MovableStream(socket, true, options, null);
    stream.setOwner(owner);
    CompletableFuture<SocketStream> greeted =
        options.demandsPeer()
            ? GreetingVisit.start(stream, socket)
            : CompletableFuture.completedFuture(stream);
    CompletableFuture<SocketStream> ready =
        stream.movesAtOnce()
            ? greeted.thenCompose(shown -> moveFirst(stream).thenApply(unused -> shown))
            : greeted;
    if (!ready.isDone()) {
      var unused =
          ready.exceptionally(
              failure -> {
                stream.close();
                return stream;
              });
    }
    return ready;
  }

  public static SocketStream adopted(
      SocketChannel socket, StreamOptions options, SocketStream.Owner owner) {
    if (options.demandsPeer() || options.demandsRdma()) {
      throw new IllegalArgumentException(
          "a stream that demands something must wait for it: use connected()");
    }
    MovableStream stream = new MovableStream(socket, true, options, null);
    stream.setOwner(owner);
    if (stream.movesAtOnce()) {
      var unused = stream.move(); // The move notes its own outcome.
    }
    return stream;
  }

  public static CompletableFuture<@Nullable SocketStream> accepted(
      SocketChannel socket, StreamOptions options) {
    return SidePorts.mayBeSideConnection(socket)
        ? ClaimVisit.start(socket, options)
        : admit(socket, options, null);
  }

  /** Takes an accepted socket of the application's, of which some bytes may have been read. */
  static CompletableFuture<@Nullable SocketStream> admit(
      SocketChannel socket, StreamOptions options, @Nullable ByteBuffer first) {
    MovableStream stream = new MovableStream(socket, false, options, first);
    if (!options.demandsPeer()) {
      return CompletableFuture.completedFuture(stream);
    }
    return GreetingVisit.start(stream, socket).handle(Entrance::unlessRefused);
  }

  private static @Nullable SocketStream unlessRefused(
      @Nullable SocketStream stream, @Nullable Throwable refusal) {
    long last = REFUSAL_LOGGED.get();
    long now = System.nanoTime();
    if (refusal != null
        && now - last >= REFUSAL_LOG_NANOS
        && REFUSAL_LOGGED.compareAndSet(last, now)) {
      Threads.warn(Background.LOG, "refused a client: " + refusal.getMessage(), null);
    }
    return stream;
  }

  private static CompletableFuture<SocketStream> moveFirst(MovableStream stream) {
    return stream
        .move()
        .thenCompose(
            obstacle -> {
              if (obstacle.isEmpty() || !stream.options().demandsRdma()) {
                return CompletableFuture.completedFuture(stream);
              }
              stream.close();
              Totals.CONNECT_FAILURES.increment();
              return CompletableFuture.failedFuture(
                  new ConnectException(
                      "RDMA is demanded, and "
                          + obstacle.get().text()
                          + ": "
                          + ChannelEvents.text(stream.remote)));
            });
  }
}
