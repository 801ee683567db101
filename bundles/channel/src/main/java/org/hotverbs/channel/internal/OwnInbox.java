package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The inbox of a channel that shares none. It reads large messages ahead of the application. */
final class OwnInbox implements Inbox, Pulls.Reader {
  private final Connection connection;
  private final RecordRing records = new RecordRing();
  private final Staging<Registered> large;
  private long scanned;
  private long largeArrived;
  private boolean ended;

  OwnInbox(Connection connection) {
    this.connection = connection;
    large = new Staging<>(bytes -> new Registered(connection.hub, bytes), Registered::close);
  }

  @Override
  public boolean take(ByteBuffer packet, int record) {
    int length = packet.getInt(record);
    records.put(records.add(length), packet, record, Packet.recordBytes(length));
    readAhead();
    return true;
  }

  /** Returns the length of the next message, or {@link Channel#NONE}. */
  int nextLength() {
    if (records.start() == records.end()) {
      return Channel.NONE;
    }
    int length = records.intAt(records.start());
    return Packet.isLarge(length) && largeArrived == large.removed() ? Channel.NONE : length;
  }

  /** Moves the next message, which is ready and fits, to the buffer's position. */
  void moveTo(ByteBuffer into) {
    int length = nextLength();
    if (Packet.isLarge(length)) {
      into.put(into.position(), large.bytes(), large.firstOffset(), length);
      large.removeFirst();
    } else {
      records.get(records.start() + Packet.RECORD_BODY, into, into.position(), length);
    }
    into.position(into.position() + length);
    records.removeFirst();
    connection.exchange.consumed(length);
    readAhead();
  }

  @Override
  public void pulled(@Nullable RdmaException failure) {
    if (failure == null) {
      largeArrived++;
      connection.exchange.pulled();
    } else {
      connection.fail("cannot read a large message: " + failure.getMessage());
    }
  }

  @Override
  public void tick(long now) {
    large.tick(now);
  }

  @Override
  public void end(boolean discard) {
    ended = true;
    if (discard) {
      large.release();
    }
  }

  private void readAhead() {
    for (; !ended && scanned < records.end(); scanned = records.next(scanned)) {
      int length = records.intAt(scanned);
      if (Packet.isLarge(length)) {
        if (!large.hasRoom(length)) {
          return;
        }
        int offset;
        try {
          offset = large.add(length);
        } catch (RdmaException e) {
          pulled(e);
          return;
        }
        connection.pull(
            records.intAt(scanned + Packet.RECORD_KEY),
            records.intAt(scanned + Packet.RECORD_OFFSET),
            large.handle(),
            offset,
            length,
            this);
      }
    }
  }
}
