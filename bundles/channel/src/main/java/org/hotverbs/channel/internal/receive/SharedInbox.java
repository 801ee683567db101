package org.hotverbs.channel.internal.receive;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.Arrivals;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.protocol.Inbox;
import org.hotverbs.channel.internal.protocol.Outcome;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * One channel's place in a shared receive context. It lands one message at a time, which keeps
 * their order.
 */
final class SharedInbox implements Inbox, Outcome {
  final ChannelEnd channel;
  final ChannelProtocol protocol;

  final LinkedQueue.Node<SharedInbox> inPaused = new LinkedQueue.Node<>(this);

  /** How many of its messages are among the early ones. */
  int waiting;

  /** A message was lost with the channel, so no later one may be delivered. */
  boolean cut;

  private final SharedContext context;
  private SharedContext.@Nullable Posted target;
  private int offset;
  private int length;
  private int lost;
  private boolean hasLargeMessages;
  private boolean endOwed;
  private boolean finishReported;

  SharedInbox(SharedContext context, ChannelEnd channel, ChannelProtocol protocol) {
    this.context = context;
    this.channel = channel;
    this.protocol = protocol;
  }

  boolean isLanding() {
    return target != null;
  }

  @Override
  public boolean take(ByteBuffer packet, int record) {
    return !cut && context.take(this, packet, record);
  }

  /**
   * Puts as much of a message as fits into a buffer: at once if it is small, and by a read if not.
   */
  void land(ByteBuffer packet, int record, SharedContext.Posted into, int at, int fitting) {
    int whole = packet.getInt(record);
    target = into;
    offset = at;
    length = fitting;
    lost = whole - fitting;
    protocol.receives.consumed(whole);
    if (Packet.isLarge(whole)) {
      protocol.reads.addMessage(
          packet.getLong(record + Packet.RECORD_POSITION_HIGH),
          whole,
          into.memory(),
          at,
          fitting,
          this);
      hasLargeMessages = true;
      protocol.changed();
    } else {
      into.memory().bytes().put(at, packet, record + Packet.RECORD_BODY, fitting);
      landed(true);
    }
  }

  @Override
  public void ended(@Nullable RdmaException failure) {
    landed(failure == null);
    if (failure == null) {
      protocol.receives.pulled(length + lost);
    } else {
      cut = true;
      context.discard(this);
      channel.failSoon("cannot read a large message: " + failure.getMessage());
    }
    context.drain();
    reportEndIfDue();
  }

  @Override
  public void step() {
    reportEndIfDue();
  }

  @Override
  public int roomAhead() {
    return hasLargeMessages && !cut && waiting == 0 ? context.room() : 0;
  }

  @Override
  public void trim() {
    // The buffers are the application's.
  }

  @Override
  public void end(boolean discard) {
    endOwed = !discard && channel.wasOpen();
    if (discard) {
      cut = true;
      context.discard(this);
    }
    context.leave(this);
    reportEndIfDue();
  }

  void reportEndIfDue() {
    if (waiting > 0 || isLanding()) {
      return;
    }
    if (protocol.receives.isFinished() && !finishReported && !cut) {
      finishReported = true;
      context.report(Arrivals.Kind.INPUT_ENDED, channel.handle(), null, 0, 0, 0);
    }
    if (endOwed) {
      endOwed = false;
      context.report(Arrivals.Kind.CHANNEL_ENDED, channel.handle(), null, 0, 0, 0);
    }
  }

  private void landed(boolean whole) {
    SharedContext.Posted buffer = Objects.requireNonNull(target);
    target = null;
    buffer.landing--;
    Arrivals.Kind kind =
        !whole
            ? Arrivals.Kind.INCOMPLETE
            : lost > 0 ? Arrivals.Kind.TRUNCATED : Arrivals.Kind.MESSAGE;
    context.report(kind, channel.handle(), buffer, offset, length, lost);
  }
}
