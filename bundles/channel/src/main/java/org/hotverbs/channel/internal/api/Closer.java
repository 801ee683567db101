package org.hotverbs.channel.internal.api;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** Closes a channel: it waits until the peer has all messages, and says goodbye. Needs the lock. */
final class Closer {
  private static final int LOOKS_PER_TIMEOUT = 8;

  private final ChannelHandle channel;
  private final Connection connection;
  private final List<Promise<Void>> promises = new ArrayList<>(0);
  private @Nullable Task expiry;
  private volatile boolean closing;

  /** What the peer is told instead of a goodbye, if this is an abort. */
  private @Nullable String abortReason;

  /** News of messages that may not have arrived, until a call has told it. */
  private @Nullable RdmaException doubt;

  /** What a stream's peer lacked at the last look, and when its time is up. */
  private long undelivered = Long.MAX_VALUE;

  private long streamDeadline;

  Closer(ChannelHandle channel) {
    this.channel = channel;
    connection = channel.connection;
  }

  boolean isClosing() {
    return closing;
  }

  void start(long deadline) {
    if (!closing && connection.state() != Channel.State.CLOSED) {
      expiry = new Task(channel.loop, this::finish);
      expiry.scheduleAt(deadline);
      closing = true;
    }
    connection.changed();
  }

  /**
   * Starts to close as a socket does. A stream's writer cannot know that some of its bytes wait
   * here for the peer's reads, so the timeout starts anew whenever the peer takes some. And a peer
   * that reads only once it has written, or is closing too, must not wait for reads that never
   * come.
   */
  void startForStream() {
    start(Deadlines.after(timeout()));
    if (expiry != null && abortReason == null) {
      channel.receiver.startDropping();
      expiry.cancel();
      expiry = new Task(channel.loop, this::lookAtStream);
      lookAtStream();
    }
  }

  /** As {@link #startForStream}, and waits until it has closed. An interrupt ends the wait. */
  void awaitStream() {
    startForStream();
    try {
      while (expiry != null
          && abortReason == null
          && !channel.waiters.await(
              () -> connection.state() == Channel.State.CLOSED, streamDeadline)) {
        lookAtStream();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Closes, and returns news of messages that may not have arrived. An interrupt cuts it short. */
  @Nullable RdmaException close(long deadline) {
    start(deadline);
    try {
      channel.waiters.await(() -> connection.state() == Channel.State.CLOSED, deadline);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    finish();
    // The caller may reuse its memory next. Only a stopped driver makes this take long.
    channel.waiters.awaitUninterruptibly(connection::isReleased, Deadlines.after(timeout()));
    return takeDoubt();
  }

  CompletableFuture<Void> closeAsync(long deadline) {
    Promise<Void> promise = Promise.committed(channel.completions);
    promises.add(promise);
    start(deadline);
    channel.completions.threads.expectCompletion();
    return promise;
  }

  CompletableFuture<Void> abortAsync(String reason, long deadline) {
    abortReason = closing ? abortReason : reason;
    return closeAsync(deadline);
  }

  void step() {
    // A goodbye needs a socket, without which the peer would take a clean close for a failure.
    if (expiry != null
        && (!connection.wasOpen()
            || !connection.isLive()
            || (channel.sender.awaitDelivery() && connection.canTell()))) {
      finish();
    }
    if (!promises.isEmpty()
        && connection.state() == Channel.State.CLOSED
        && connection.isReleased()) {
      promises.forEach(promise -> promise.settle(null, takeDoubt()));
      promises.clear();
    }
  }

  private void lookAtStream() {
    long left = channel.sender.undeliveredBytes();
    if (left < undelivered) {
      undelivered = left;
      streamDeadline = Deadlines.after(timeout());
    }
    long nanos = Deadlines.until(streamDeadline);
    if (nanos <= 0) {
      finish();
    } else if (expiry != null) {
      long look = Deadlines.until(Deadlines.after(timeout())) / LOOKS_PER_TIMEOUT;
      expiry.scheduleAfter(Math.min(nanos, look));
    }
  }

  private Duration timeout() {
    return connection.endpoint.options().timeout();
  }

  private void finish() {
    if (expiry != null) {
      expiry.cancel();
      expiry = null;
    }
    if (connection.state() == Channel.State.CLOSED) {
      return;
    }
    if (abortReason != null) {
      connection.end(Channel.State.CLOSED, null, new Frame.Failed(abortReason));
      return;
    }
    boolean delivered = channel.sender.awaitDelivery();
    if (!delivered && !channel.hasReportedEnd()) {
      RdmaException cause =
          connection.isLive()
              ? new RdmaException(RdmaException.Kind.TIMEOUT, "the peer did not take them in time")
              : connection.refusal();
      doubt =
          new RdmaException(
              cause.kind(), "the last messages may not have arrived: " + cause.getMessage());
    }
    connection.end(
        Channel.State.CLOSED,
        null,
        delivered
            ? connection.protocol.goodbye()
            : new Frame.Failed("it closed the channel before all its messages were taken"));
  }

  private @Nullable RdmaException takeDoubt() {
    RdmaException news = doubt;
    doubt = null;
    return news;
  }
}
