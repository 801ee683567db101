package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The peer's reads that have yet to be answered. This is the only way to this end's memory. It
 * leads to this channel's open windows and to its large messages that the peer lacks, and to
 * nothing else.
 */
final class Responder {
  static final int MAX_REQUESTS = 256;

  /** A request's body: an offset and a length. */
  static final int REQUEST_BYTES = 2 * Integer.BYTES;

  // The fields of a request in the ring.
  private static final int KIND = 0;
  private static final int SUBJECT = 1;
  private static final int OFFSET = 2;
  private static final int LENGTH = 3;
  private static final int FIELDS = 4;
  private static final int DENIED = 0;

  private record Waiter(long answers, Runnable task) {}

  private final ChannelProtocol protocol;
  private final ArrayDeque<Waiter> waiters = new ArrayDeque<>(1);
  private long[] ring = new long[0];
  private long added;
  private long removed;
  private int sourceOffset;

  /** How many answers a device has been given, and how many it has let go of. */
  private long started;

  private long left;

  /** The device of a link that was lost may still be reading. */
  private boolean held;

  Responder(ChannelProtocol protocol) {
    this.protocol = protocol;
  }

  /**
   * Takes a packet of the kind {@link Packet#READ} or {@link Packet#PULL}.
   *
   * @throws Violation if it reaches past its window or its message
   */
  void requested(ByteBuffer packet, int at, int packetLength, int maxBytes) {
    if (packetLength != Packet.BODY + REQUEST_BYTES || added - removed == MAX_REQUESTS) {
      throw new Violation("too many reads, or a damaged one");
    }
    int kind = packet.get(at + Packet.KIND);
    long subject = packet.getLong(at + Packet.SUBJECT);
    int offset = packet.getInt(at + Packet.BODY);
    int length = packet.getInt(at + Packet.BODY + Integer.BYTES);
    if (offset < 0 || length < 1 || length > maxBytes) {
      throw new Violation("a read of a wrong size: offset=" + offset + " length=" + length);
    } else if (kind == Packet.PULL) {
      LargeMessages.Entry message = protocol.sends.large.at(subject);
      if (message == null || length > message.end() - subject) {
        throw new Violation(
            "a read outside its message: position=" + subject + " length=" + length);
      }
    } else {
      Region window = protocol.windows.region((int) subject);
      if (window != null && offset > window.length() - length) {
        throw new Violation("a read outside its window: offset=" + offset + " length=" + length);
      }
      kind = window == null ? DENIED : kind; // One that opens later under this key was not meant.
    }
    if (ring.length < FIELDS * (added - removed + 1)) {
      grow();
    }
    int slot = slotOf(added++);
    ring[slot + KIND] = kind;
    ring[slot + SUBJECT] = subject;
    ring[slot + OFFSET] = offset;
    ring[slot + LENGTH] = length;
  }

  boolean hasRequest() {
    return removed < added;
  }

  /** Returns the memory that answers the oldest request, or null if that has been withdrawn. */
  @Nullable Region source() {
    int slot = slotOf(removed);
    long subject = ring[slot + SUBJECT];
    if (ring[slot + KIND] != Packet.PULL) {
      sourceOffset = (int) ring[slot + OFFSET];
      return ring[slot + KIND] == DENIED ? null : protocol.windows.region((int) subject);
    }
    LargeMessages.Entry message = protocol.sends.large.at(subject);
    if (message == null) {
      return null;
    }
    sourceOffset = message.offset + (int) (subject - message.position);
    return protocol.memoryOf(message);
  }

  /** Returns where the answer starts in the last {@link #source}. */
  int offset() {
    return sourceOffset;
  }

  int length() {
    return (int) ring[slotOf(removed) + LENGTH];
  }

  /**
   * A device will not send from the source. A window can be denied, and a message needs another
   * link.
   */
  void refused(RdmaException cause) {
    int slot = slotOf(removed);
    if (ring[slot + KIND] != Packet.READ) {
      throw cause;
    }
    ring[slot + KIND] = DENIED;
    protocol.windows.refused((int) ring[slot + SUBJECT], cause);
  }

  /** Ends the oldest request, whose answer has been copied. */
  void answered() {
    removed++;
  }

  /** Ends the oldest request, whose answer a device has yet to read. */
  void answerStarted() {
    removed++;
    started++;
  }

  void answerLeft() {
    left++;
    runWaiters();
  }

  /**
   * Runs a task once no device reads for an answer that has started by now. A peer can hold an
   * answer up, and must not get what the application puts into that memory next.
   */
  void afterAnswers(Runnable task) {
    if (left == started && !held) {
      task.run();
    } else {
      waiters.add(new Waiter(started, task));
    }
  }

  void linkLost() {
    removed = added;
    held |= left < started;
    left = started;
  }

  void linksStopped() {
    held = false;
    runWaiters();
  }

  private void runWaiters() {
    while (!held && !waiters.isEmpty() && waiters.element().answers <= left) {
      waiters.remove().task.run();
    }
  }

  private void grow() {
    long[] larger = new long[Math.max(4 * FIELDS, 2 * ring.length)];
    for (long request = removed; request < added; request++) {
      System.arraycopy(
          ring, slotOf(request), larger, (int) (FIELDS * request % larger.length), FIELDS);
    }
    ring = larger;
  }

  private int slotOf(long request) {
    return (int) (FIELDS * request % ring.length);
  }
}
