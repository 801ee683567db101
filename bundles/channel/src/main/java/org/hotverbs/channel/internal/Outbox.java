package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;

/** What a channel has sent, kept until the peer has it so that another link can send it again. */
final class Outbox {
  private final RecordRing records = new RecordRing();
  private final Staging<Offers.Offer> large;
  private int credit;
  private long transmitted;
  private long consumed;
  private long awaited;

  Outbox(Offers offers) {
    large = new Staging<>(offers::open, Offers.Offer::close);
  }

  void grant(int creditBytes) {
    credit = creditBytes;
  }

  boolean hasRoom(int length) {
    return records.end() + Packet.recordBytes(length) - consumed <= credit
        && (!Packet.isLarge(length) || large.hasRoom(length));
  }

  int windows() {
    return large.bytes().capacity() > 0 ? 1 : 0;
  }

  /** Takes a copy of the message, or returns false for lack of credit or staging room. */
  boolean add(ByteBuffer message) {
    int from = message.position();
    int length = message.limit() - from;
    if (!hasRoom(length)) {
      return false;
    }
    if (Packet.isLarge(length)) {
      int offset = large.add(length);
      large.bytes().put(offset, message, from, length);
      long record = records.add(length);
      records.putInt(record + Packet.RECORD_KEY, large.handle().key());
      records.putInt(record + Packet.RECORD_OFFSET, offset);
    } else {
      records.put(records.add(length) + Packet.RECORD_BODY, message, from, length);
    }
    message.position(from + length);
    return true;
  }

  long position() {
    return transmitted;
  }

  long unsentBytes() {
    return records.end() - transmitted;
  }

  /** Copies the next whole records that fit into a packet, and returns their size. */
  int fill(ByteBuffer packet, int offset, int room) {
    long end = transmitted;
    while (end < records.end() && records.next(end) - transmitted <= room) {
      end = records.next(end);
    }
    int length = (int) (end - transmitted);
    records.get(transmitted, packet, offset, length);
    transmitted = end;
    return length;
  }

  void rewind() {
    transmitted = records.start();
  }

  void acknowledge(long received, long pulled) {
    while (records.start() < Math.min(received, records.end())) {
      records.removeFirst();
    }
    if (records.start() != received || pulled < large.removed() || pulled > large.added()) {
      throw new Violation(
          "it acknowledged what was not sent: received=" + received + " pulled=" + pulled);
    }
    transmitted = Math.max(transmitted, received);
    while (large.removed() < pulled) {
      large.removeFirst();
    }
  }

  void credit(long peerConsumed) {
    if (peerConsumed < consumed || peerConsumed > records.start()) {
      throw new Violation("it gave credit for what it has not received: consumed=" + peerConsumed);
    }
    consumed = peerConsumed;
  }

  /**
   * Has the peer asked for an answer, and returns a test of whether it has all that was sent so
   * far.
   */
  BooleanSupplier awaitAll() {
    long position = records.end();
    long largeMessages = large.added();
    awaited = position;
    return () -> records.start() >= position && large.removed() >= largeMessages;
  }

  boolean wantsAnswer() {
    return awaited > records.start();
  }

  boolean isDelivered() {
    return records.start() == records.end() && large.removed() == large.added();
  }

  /** Returns a number that grows whenever the peer gets more. */
  long progress() {
    return records.start() + large.removed();
  }

  void tick(long now) {
    large.tick(now);
  }

  void release() {
    large.release();
  }
}
