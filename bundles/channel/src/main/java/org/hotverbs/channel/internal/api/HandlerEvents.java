package org.hotverbs.channel.internal.api;

import org.hotverbs.channel.ChannelHandler;
import org.hotverbs.channel.internal.loop.Readiness;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/** Turns a channel's state into calls of its handler. Used under the domain's lock. */
final class HandlerEvents implements Readiness.Source {
  /** Made once for each handler, so that an event allocates nothing. */
  private record Calls(Runnable readable, Runnable writable, Runnable ended) {}

  private final ChannelHandle channel;
  private final Readiness readiness;
  private final LinkedQueue.Node<Readiness.Source> node = new LinkedQueue.Node<>(this);
  private @Nullable Calls calls;
  private boolean endTold;
  private boolean readLast;

  HandlerEvents(ChannelHandle channel, Readiness readiness) {
    this.channel = channel;
    this.readiness = readiness;
  }

  void setHandler(@Nullable ChannelHandler handler) {
    calls =
        handler == null
            ? null
            : new Calls(
                () -> handler.readable(channel),
                () -> handler.writable(channel),
                () -> handler.ended(channel));
    endTold = false;
    channel.receiver.setAnnounced(false);
    update();
  }

  /** Queues the channel if its handler has something to hear. */
  void update() {
    if (calls != null
        && !node.isQueued()
        && (channel.receiver.hasBecomeReadable()
            || channel.sender.hasBecomeWritable()
            || hasEnded())) {
      readiness.add(node);
    }
  }

  @Override
  public @Nullable Runnable nextEvent() {
    Runnable event = calls == null ? null : choose(calls);
    update();
    return event;
  }

  private @Nullable Runnable choose(Calls handler) {
    boolean readable = channel.receiver.hasBecomeReadable();
    // They take turns, so that a stream of messages keeps nobody from sending.
    if ((readLast || !readable) && channel.sender.hasBecomeWritable()) {
      channel.sender.forgetRefusal();
      readLast = false;
      return handler.writable;
    } else if (readable) {
      channel.receiver.setAnnounced(true);
      readLast = true;
      return handler.readable;
    } else if (hasEnded()) {
      endTold = true;
      return handler.ended;
    }
    return null;
  }

  private boolean hasEnded() {
    return !endTold && !channel.connection.isLive();
  }
}
