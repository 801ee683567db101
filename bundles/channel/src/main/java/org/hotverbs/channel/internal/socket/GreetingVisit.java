package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.session.ChannelEvents;
import org.hotverbs.channel.internal.session.Totals;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.jspecify.annotations.Nullable;

/** Holds a new stream back until its peer has greeted, and TLS has begun if it is to. */
final class GreetingVisit implements Doorman.Visit {
  private final MovableStream stream;
  private final StreamOptions options;
  private final CompletableFuture<SocketStream> result = new CompletableFuture<>();
  private final long patience;
  private long deadline;
  private boolean hasForeignBytes;
  private @Nullable StreamHandshake handshake;
  private @Nullable SocketStream ready;
  private @Nullable IOException failure;

  private GreetingVisit(MovableStream stream) {
    this.stream = stream;
    options = stream.options();
    patience = Deadlines.after(Duration.ofMillis(options.connectMillis()));
    deadline = patience;
  }

  /** If the result fails, the stream is closed. */
  static CompletableFuture<SocketStream> start(MovableStream stream, SocketChannel socket) {
    GreetingVisit visit = new GreetingVisit(stream);
    try {
      stream.sendHello();
      Doorman.watch(socket, visit);
    } catch (IOException e) {
      visit.failure = e;
      visit.end();
    }
    return visit.result;
  }

  @Override
  public boolean proceed() {
    try {
      if (handshake == null && stream.findGreeting()) {
        ready = options.encrypted() ? null : stream;
        handshake = options.encrypted() ? new StreamHandshake(stream) : null;
      }
      if (handshake != null) {
        deadline = patience; // The peer is Hotverbs, and its first handshake is slow.
        ready = handshake.proceed();
      }
    } catch (IOException e) {
      failure = e;
    }
    if (handshake == null && !hasForeignBytes && stream.hasInput()) {
      // This peer is not paused, so it needs less time.
      hasForeignBytes = true;
      deadline = Deadlines.after(Duration.ofMillis(options.greetingMillis()));
    }
    return ready != null || failure != null;
  }

  @Override
  public long deadline() {
    return deadline;
  }

  @Override
  public void end() {
    if (ready != null) {
      result.complete(ready);
      return;
    }
    stream.close();
    Totals.CONNECT_FAILURES.increment();
    String why =
        failure != null
            ? String.valueOf(failure.getMessage())
            : handshake != null
                ? "the peer did not finish the TLS handshake in time"
                : "the peer sent no greeting, so it is not Hotverbs, or is paused";
    result.completeExceptionally(
        new ConnectException(
            why
                + (why.contains("not Hotverbs")
                    ? "; a secret, or the TCP fallback turned off, demands Hotverbs at both ends: "
                    : ": ")
                + ChannelEvents.text(stream.remote)));
  }
}
