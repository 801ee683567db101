package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.Arrivals;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * One channel's place in a shared receive context. It lands one message at a time, which keeps
 * their order.
 */
final class SharedInbox implements Inbox, Pulls.Reader {
  final Connection connection;

  /** How many of its messages are among the early ones. */
  int waiting;

  /** A message was lost with the channel, so no later one may be delivered. */
  boolean cut;

  private final SharedContext context;
  private SharedContext.@Nullable Posted target;
  private int offset;
  private int length;
  private int lost;
  private boolean endOwed;

  SharedInbox(SharedContext context, Connection connection) {
    this.context = context;
    this.connection = connection;
  }

  boolean isLanding() {
    return target != null;
  }

  @Override
  public boolean take(ByteBuffer packet, int record) {
    return context.take(this, packet, record);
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
    connection.exchange.consumed(whole);
    if (Packet.isLarge(whole)) {
      connection.pull(
          packet.getInt(record + Packet.RECORD_KEY),
          packet.getInt(record + Packet.RECORD_OFFSET),
          into.memory(),
          at,
          fitting,
          this);
    } else {
      into.memory().bytes.put(at, packet, record + Packet.RECORD_BODY, fitting);
      landed(true);
    }
  }

  @Override
  public void pulled(@Nullable RdmaException failure) {
    landed(failure == null);
    if (failure == null) {
      connection.exchange.pulled();
    } else {
      cut = true;
      context.discard(this);
      connection.fail("cannot read a large message: " + failure.getMessage());
    }
    context.drain();
  }

  @Override
  public void tick(long now) {
    context.stopWaitingFor(this);
  }

  @Override
  public void end(boolean discard) {
    endOwed = !discard && connection.wasOpen;
    if (discard) {
      cut = true;
      context.discard(this);
    }
    context.leave(this);
    reportEndIfDue();
  }

  void reportEndIfDue() {
    if (endOwed && waiting == 0 && !isLanding()) {
      endOwed = false;
      context.report(Arrivals.Kind.CHANNEL_ENDED, connection.handle, null, 0, 0, 0);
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
    context.report(kind, connection.handle, buffer, offset, length, lost);
  }
}
