package org.hotverbs.channel.internal.session;

import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Stall;
import org.hotverbs.channel.internal.link.QueuePairLink;
import org.hotverbs.channel.internal.link.TcpLink;
import org.hotverbs.channel.internal.protocol.ReceiveStream;
import org.hotverbs.channel.internal.protocol.SendStream;
import org.hotverbs.channel.internal.wire.Reason;
import org.jspecify.annotations.Nullable;

/** Describes a connection for operators. */
public final class Statuses {
  private Statuses() {}

  /** Reads the numbers now, under the lock, and leaves the text and the driver to the result. */
  static Supplier<ChannelStatus> of(Connection channel, @Nullable InetSocketAddress local) {
    long now = System.nanoTime();
    Channel.State state = channel.state();
    boolean open = state == Channel.State.OPEN;
    QueuePairLink link = open ? channel.queuePair() : null;
    Reason reason = open ? channel.reason() : null;
    SendStream sends = channel.protocol.sends;
    ReceiveStream receives = channel.protocol.receives;
    long sent = sends.messageBytes();
    long received = receives.messageBytes();
    long backlog = sends.backlog(open);
    long unread = receives.unreadBytes();
    long credit = sends.creditLeft();
    Stall stall = channel.isLive() ? channel.stalls.stall(now) : null;
    long stalledNanos = stall == null ? 0 : channel.stalls.stalledNanos(now);
    String lastError = channel.lastError();
    return () ->
        new ChannelStatus(
            channel.id,
            ChannelEvents.text(channel.firstPeer),
            local == null ? null : ChannelEvents.text(local),
            state,
            channel.device().isEmpty() ? null : channel.device(),
            link != null ? link.wire() : reason != null ? TcpLink.NAME : null,
            TimeUnit.NANOSECONDS.toMillis(now - channel.createdAt),
            sent,
            received,
            backlog,
            unread,
            credit,
            channel.failovers(),
            stall,
            TimeUnit.NANOSECONDS.toMillis(stalledNanos),
            lastError,
            channel.fallback.cause(),
            reason == null ? null : reason.cause(),
            reason == null ? null : reason.text(),
            channel.isEncrypted());
  }

  /** Returns a stream's status, with the link of the channel that carries it. */
  public static ChannelStatus carriedBy(ChannelStatus stream, ChannelStatus channel) {
    if (channel.state() != Channel.State.OPEN || channel.tcpCause() != null) {
      return stream;
    }
    return new ChannelStatus(
        stream.id(),
        stream.peer(),
        stream.local(),
        stream.state(),
        channel.device(),
        channel.wire(),
        stream.ageMillis(),
        stream.sentBytes(),
        stream.receivedBytes(),
        channel.backlogBytes(),
        stream.unreadBytes() + channel.unreadBytes(),
        channel.creditBytes(),
        stream.failovers(),
        channel.stall(),
        channel.stalledMillis(),
        stream.lastError(),
        channel.fallback(),
        null,
        null,
        stream.encrypted());
  }
}
