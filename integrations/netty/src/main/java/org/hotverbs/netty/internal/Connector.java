package org.hotverbs.netty.internal;

import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.hotverbs.channel.Channel;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to connect: over Hotverbs, and then over TCP if that is allowed. It runs on the event
 * loop, and tells its result once unless it is cancelled.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Connector {
  /** With no way through, as when a firewall drops UDP, TCP takes over after this at the latest. */
  private static final int MAX_MILLIS_BEFORE_TCP = 5_000;

  private static final int MAX_MILLIS = 3_600_000;

  /** Hotverbs gets a little less time, as it can say what stood in the way. */
  private static final int REPORT_MILLIS = 100;

  private final EventLoop loop;
  private final InetSocketAddress remote;
  private final @Nullable InetSocketAddress local;
  private final int timeoutMillis;
  private final @Nullable Map<ChannelOption<?>, Object> tcpOptions;
  private final Consumer<Connection> connected;
  private final Consumer<Throwable> failed;
  private @Nullable Future<?> timer;
  private Runnable stopAttempt = () -> {};
  private boolean over;

  /** A timeout of 0 is none. Without {@code tcpOptions}, it does not fall back. */
  public Connector(
      EventLoop loop,
      InetSocketAddress remote,
      @Nullable InetSocketAddress local,
      int timeoutMillis,
      @Nullable Map<ChannelOption<?>, Object> tcpOptions,
      Consumer<Connection> connected,
      Consumer<Throwable> failed) {
    this.loop = loop;
    this.remote = remote;
    this.local = local;
    this.timeoutMillis = timeoutMillis == 0 ? MAX_MILLIS : Math.min(MAX_MILLIS, timeoutMillis);
    this.tcpOptions = tcpOptions;
    this.connected = connected;
    this.failed = failed;
  }

  public static InetSocketAddress inet(SocketAddress address) {
    if (address instanceof InetSocketAddress inet) {
      return inet;
    }
    throw new IllegalArgumentException("Hotverbs needs a host and a port, not: " + address);
  }

  /** Starts, with the settings that a function gives for a time to connect in. */
  public void start(IntFunction<EndpointSettings> settingsFor) {
    timer =
        loop.schedule(
            () ->
                fail(
                    new ConnectTimeoutException(
                        "connection timed out after " + timeoutMillis + " ms: " + remote)),
            timeoutMillis,
            TimeUnit.MILLISECONDS);
    if (tcpOptions != null && TcpFallbacks.isKnownToNeedTcp(remote)) {
      dialTcp(tcpOptions, null);
      return;
    }
    int millis =
        tcpOptions != null
            ? Math.min(MAX_MILLIS_BEFORE_TCP, (timeoutMillis + 1) / 2)
            : timeoutMillis - Math.min(REPORT_MILLIS, timeoutMillis / 10);
    LoopDomain.lease(loop, settingsFor.apply(millis))
        .whenCompleteAsync(
            (lease, failure) -> {
              if (failure == null) {
                dial(lease, millis);
              } else {
                hotverbsFailed(Loops.cause(failure), false);
              }
            },
            Loops.executor(loop));
  }

  public void cancel() {
    if (end()) {
      stopAttempt.run();
    }
  }

  private void dial(EndpointLease lease, int millis) {
    if (over) {
      lease.release();
      return;
    }
    long start = System.nanoTime();
    CompletableFuture<Channel> dialling;
    try {
      dialling = lease.endpoint().connectAsync(remote, local);
    } catch (RuntimeException e) {
      dialling = CompletableFuture.failedFuture(e);
    }
    CompletableFuture<Channel> attempt = dialling;
    stopAttempt = () -> attempt.cancel(false);
    attempt.whenCompleteAsync(
        (channel, failure) -> {
          if (failure == null) {
            TcpFallbacks.forget(remote);
            succeed(new RdmaConnection(channel, lease.progress, lease::release));
          } else {
            lease.release();
            hotverbsFailed(
                failure, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) >= millis);
          }
        },
        Loops.executor(loop));
  }

  private void hotverbsFailed(Throwable cause, boolean timedOut) {
    if (over) {
      return;
    } else if (tcpOptions != null) {
      dialTcp(tcpOptions, cause);
      return;
    }
    ConnectException failure =
        timedOut
            ? new ConnectTimeoutException(cause.getMessage())
            : new ConnectException(cause.getMessage());
    fail(failure.initCause(cause));
  }

  private void dialTcp(Map<ChannelOption<?>, Object> options, @Nullable Throwable why) {
    TcpConnection tcp;
    try {
      SocketChannel socket = SocketChannel.open();
      tcp = new TcpConnection(socket, FirstBytes.ofServer(socket), options);
    } catch (IOException | RuntimeException e) {
      fail(e);
      return;
    }
    stopAttempt = () -> tcp.close(false);
    tcp.register(loop);
    tcp.connect(remote, local)
        .addListener(done -> Loops.run(loop, () -> tcpEnded(tcp, done.cause(), why)));
  }

  private void tcpEnded(TcpConnection tcp, @Nullable Throwable failure, @Nullable Throwable why) {
    if (failure != null) {
      // The server may be restarting, and come back with Hotverbs.
      TcpFallbacks.forget(remote);
      fail(failure);
      return;
    }
    if (why != null) {
      TcpFallbacks.fellBack(remote, why);
    }
    TcpFallbacks.countDialled();
    succeed(tcp);
  }

  private void succeed(Connection connection) {
    if (end()) {
      connected.accept(connection);
    } else {
      connection.close(true);
    }
  }

  private void fail(Throwable cause) {
    if (end()) {
      stopAttempt.run();
      failed.accept(cause);
    }
  }

  /** Returns whether this call has ended it. */
  private boolean end() {
    boolean first = !over;
    over = true;
    if (timer != null) {
      timer.cancel(false);
    }
    return first;
  }
}
