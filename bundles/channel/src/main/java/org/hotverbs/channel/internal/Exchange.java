package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Terms;
import org.hotverbs.channel.internal.wire.Violation;

/** Both directions of a channel as packets. Its counts outlive each link. */
final class Exchange {
  final Outbox outbox;
  final Offers offers;
  final Pulls pulls = new Pulls();

  private final Connection connection;
  private final Terms terms;
  private long received;
  private long consumed;
  private long pulled;
  private long consumedAsTold;
  private boolean owesPacket;
  private boolean paused;
  private boolean owesRewind;
  private boolean peerPaused;

  Exchange(Connection connection, Terms terms) {
    this.connection = connection;
    this.terms = terms;
    offers = new Offers(connection);
    outbox = new Outbox(offers);
  }

  void linkMade(Link link) {
    offers.moveTo(link.rail);
    outbox.rewind();
    owesPacket = true;
  }

  void linkLost() {
    offers.moveTo(null);
    pulls.linkLost();
  }

  /** Notes that the application has taken a message, which gives its credit back. */
  void consumed(int messageLength) {
    consumed += Packet.recordBytes(messageLength);
    if (consumed - consumedAsTold >= terms.creditBytes() / 4) {
      sendHeader();
    }
  }

  void pulled() {
    pulled++;
    sendHeader();
  }

  void unpause() {
    paused = false;
    owesRewind = true;
    sendHeader();
  }

  /** Has a packet sent, even one with no records. */
  void sendHeader() {
    owesPacket = true;
    connection.changed();
  }

  Frame goodbye() {
    return new Frame.Goodbye(received, pulled);
  }

  long progress() {
    return received + outbox.progress() + pulls.progress();
  }

  boolean isIdle() {
    return outbox.isDelivered() && pulls.isIdle();
  }

  void receive(Link link, ByteBuffer packet, int at, int length) {
    int flags = packet.get(at + Packet.FLAGS);
    outbox.acknowledge(packet.getLong(at + Packet.RECEIVED), packet.getLong(at + Packet.PULLED));
    outbox.credit(packet.getLong(at + Packet.CONSUMED));
    peerPaused = (flags & Packet.PAUSED) != 0;
    owesPacket |= (flags & Packet.ANSWER) != 0;
    if ((flags & Packet.REWIND) != 0) {
      outbox.rewind();
    }
    long subject = packet.getLong(at + Packet.SUBJECT);
    switch (packet.get(at + Packet.KIND)) {
      case Packet.RECORDS -> {
        link.knowsWindows = true; // Offers go first.
        receiveRecords(subject, packet, at + Packet.BODY, at + length);
      }
      case Packet.OFFER -> {
        byte[] descriptor = new byte[length - Packet.BODY];
        packet.get(at + Packet.BODY, descriptor);
        pulls.offered(link.rail, (int) subject, descriptor);
      }
      case Packet.WITHDRAWAL -> pulls.withdrawn((int) subject);
      default -> throw new Violation("a packet of kind " + packet.get(at + Packet.KIND));
    }
  }

  private void receiveRecords(long first, ByteBuffer packet, int start, int end) {
    for (int record = start; record < end && !paused && connection.isLive(); ) {
      int length = end - record < Packet.RECORD_BODY ? -1 : packet.getInt(record);
      int size = Packet.recordBytes(length);
      if (length < 0 || length > terms.maxMessageBytes() || size > end - record) {
        throw new Violation("a message that is cut off or too long: length=" + length);
      }
      // Others were taken before, or follow one that was dropped.
      if (first + (record - start) == received) {
        if (received + size - consumed > terms.creditBytes()) {
          throw new Violation("it sent more than its credit");
        }
        if (connection.inbox.take(packet, record)) {
          received += size;
        } else {
          paused = true;
          owesPacket = true;
        }
      }
      record += size;
    }
  }

  void transmit(Link link) {
    while (true) {
      long unsent = link.heard && !peerPaused ? outbox.unsentBytes() : 0;
      boolean urgent = owesPacket || offers.hasNews();
      int at =
          urgent || unsent > 0
              ? link.claimPacket(urgent || unsent >= Channel.MAX_EAGER_BYTES)
              : Slots.NONE;
      if (at == Slots.NONE) {
        break;
      }
      ByteBuffer packet = link.rail.packets;
      int body;
      try {
        body =
            offers.hasNews()
                ? offers.announce(link.rail, packet, at)
                : fill(packet, at, unsent > 0);
      } catch (RuntimeException e) {
        link.rail.sendSlots.give(at);
        throw e;
      }
      int flags =
          (outbox.wantsAnswer() && !peerPaused ? Packet.ANSWER : 0)
              | (paused ? Packet.PAUSED : 0)
              | (owesRewind ? Packet.REWIND : 0);
      packet.put(at + Packet.FLAGS, (byte) flags).putLong(at + Packet.RECEIVED, received);
      packet.putLong(at + Packet.CONSUMED, consumed).putLong(at + Packet.PULLED, pulled);
      consumedAsTold = consumed;
      owesRewind = false;
      link.send(at, Packet.BODY + body);
    }
    if (link.knowsWindows) {
      pulls.post(link);
    }
  }

  private int fill(ByteBuffer packet, int at, boolean withRecords) {
    owesPacket = false;
    packet.put(at + Packet.KIND, Packet.RECORDS).putLong(at + Packet.SUBJECT, outbox.position());
    return withRecords ? outbox.fill(packet, at + Packet.BODY, Packet.MAX_BYTES - Packet.BODY) : 0;
  }
}
