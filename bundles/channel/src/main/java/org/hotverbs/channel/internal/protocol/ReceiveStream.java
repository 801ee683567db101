package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;

/** How far this end has the peer's stream, and what it must tell the peer about that. */
public final class ReceiveStream {
  private final ConnectionParameters limits;
  private final Runnable changed;
  private int credit;
  private long received;
  private long consumed;
  private long pulled;
  private long messageBytes;
  private long consumedAsTold;
  private long pulledAsTold;
  private long untoldBytes;
  private int lastLargeBytes;
  private boolean prompt = true;
  private boolean owesHeader;
  private boolean paused;
  private boolean owesRewind;
  private boolean finished;

  ReceiveStream(ConnectionParameters limits, Runnable changed) {
    this.limits = limits;
    credit = limits.creditBytes();
    this.changed = changed;
  }

  /** Notes that the application has taken a message, which gives its credit back. */
  public void consumed(int messageLength) {
    messageBytes += messageLength;
    consumed += Packet.recordBytes(messageLength);
    if (consumed - consumedAsTold >= credit / 4) {
      oweHeader();
    }
  }

  /** Lets the peer send so far ahead, if that is further than it may now. */
  public void widen(int creditBytes) {
    int more = (creditBytes - limits.creditBytes()) & -Packet.CREDIT_UNIT;
    if (limits.creditBytes() + more > credit) {
      credit = limits.creditBytes() + more;
      oweHeader();
    }
  }

  /** Notes that a large message has been read, which frees its memory at the peer. */
  public void pulled(int messageLength) {
    pulled++;
    untoldBytes += messageLength;
    if (prompt
        || pulled - pulledAsTold >= Packet.MAX_UNTOLD_MESSAGES
        || untoldBytes >= Packet.MAX_UNTOLD_BYTES) {
      oweHeader();
    }
  }

  /** Says whether the peer is told of each pulled message at once. */
  void setPrompt(boolean wanted) {
    prompt = wanted;
    owesHeader |= wanted && pulled > pulledAsTold;
  }

  /** Returns the length of all messages that the application has taken. */
  public long messageBytes() {
    return messageBytes;
  }

  /** Returns the bytes of the records that it has not taken. */
  public long unreadBytes() {
    return received - consumed;
  }

  /** Returns whether so much is unread that the peer may be waiting. */
  public boolean isNearlyFull() {
    return paused || unreadBytes() >= credit / 2;
  }

  public boolean isPaused() {
    return paused;
  }

  /** Has the peer send again what the inbox turned away. */
  public void unpause() {
    paused = false;
    owesRewind = true;
    oweHeader();
  }

  /** Returns whether the peer has shut its output, and all its records are here. */
  public boolean isFinished() {
    return finished;
  }

  long received() {
    return received;
  }

  /** Returns the length of the last message that has come, if that was large. */
  int lastLargeBytes() {
    return lastLargeBytes;
  }

  long pulledCount() {
    return pulled;
  }

  /** Has a packet of records sent, even an empty one. */
  void oweHeader() {
    owesHeader = true;
    changed.run();
  }

  boolean owesHeader() {
    return owesHeader;
  }

  /** Hands the records between two offsets to the inbox. The first has the given position. */
  void receive(long first, boolean last, ByteBuffer packet, int start, int end, Inbox inbox) {
    for (int record = start; record < end && !paused; ) {
      int length = end - record < Packet.RECORD_BODY ? -1 : packet.getInt(record);
      int size = Packet.recordBytes(length);
      if (length < 0 || length > limits.maxMessageBytes() || size > end - record) {
        throw new Violation("a message that is cut off or too long: length=" + length);
      }
      // Others were taken before, or follow one that was dropped.
      if (first + (record - start) == received) {
        if (finished || received + size - consumed > credit) {
          throw new Violation("it sent more than its credit, or past the end of its stream");
        }
        if (inbox.take(packet, record)) {
          received += size;
          lastLargeBytes = Packet.isLarge(length) ? length : 0;
        } else {
          paused = true;
          owesHeader = true;
        }
      }
      record += size;
    }
    finished |= last && first + (end - start) == received;
  }

  /** Completes the header of a packet that is about to be sent. */
  void stamp(ByteBuffer packet, int at, int moreFlags) {
    int flags = moreFlags | (paused ? Packet.PAUSED : 0) | (owesRewind ? Packet.REWIND : 0);
    packet.put(at + Packet.FLAGS, (byte) (packet.get(at + Packet.FLAGS) | flags));
    packet.putChar(
        at + Packet.MORE_CREDIT, (char) ((credit - limits.creditBytes()) / Packet.CREDIT_UNIT));
    packet.putLong(at + Packet.RECEIVED, received);
    packet.putLong(at + Packet.CONSUMED, consumed).putLong(at + Packet.PULLED, pulled);
    consumedAsTold = consumed;
    pulledAsTold = pulled;
    untoldBytes = 0;
    owesRewind = false;
    // Only a packet of records tells a new link's peer that it has seen all offers.
    owesHeader &= packet.get(at + Packet.KIND) != Packet.RECORDS;
  }
}
