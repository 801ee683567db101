package org.hotverbs.channel.internal.protocol;

import java.util.Objects;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The large messages that the peer has yet to pull, and how far they have been pushed to it. */
final class LargeMessages {
  /** A message: where it lies, and its place in the payload and in the stream of records. */
  static final class Entry {
    private final LinkedQueue.Node<Entry> node = new LinkedQueue.Node<>(this);
    @Nullable Region region;
    int offset;
    int length;
    long position;
    long recordEnd;

    /** Null if the message lies in the staging. */
    @Nullable Outcome outcome;

    long end() {
      return position + length;
    }
  }

  private static final int MAX_SPARE = 128;

  private final LinkedQueue<Entry> unpulled = new LinkedQueue<>();
  private final LinkedQueue<Entry> spare = new LinkedQueue<>();
  private long sent;

  /** The message that was last looked for. */
  private @Nullable Entry found;

  private long end;

  /**
   * The first message that has not been pushed whole, and the position that the push has reached.
   */
  private @Nullable Entry next;

  private long pushed;

  long sent() {
    return sent;
  }

  long pulled() {
    return sent - unpulled.size();
  }

  long pulledBytes() {
    Entry first = unpulled.peek();
    return first == null ? end : first.position;
  }

  /**
   * Returns the position of the first record whose message has not been pulled, if there is one.
   */
  long firstRecord() {
    Entry first = unpulled.peek();
    return first == null ? Long.MAX_VALUE : first.recordEnd - Packet.recordBytes(first.length);
  }

  long unpulledBytes() {
    return end - pulledBytes();
  }

  /** Allocates ahead, so that a full heap cannot leave a message half added. */
  void makeRoom() {
    if (spare.isEmpty()) {
      spare.add(new Entry().node);
    }
  }

  /** Returns the message's position in the payload. */
  long add(Region region, int offset, int length, long recordEnd, @Nullable Outcome outcome) {
    Entry entry = Objects.requireNonNull(spare.poll());
    entry.region = region;
    entry.offset = offset;
    entry.length = length;
    entry.position = end;
    entry.recordEnd = recordEnd;
    entry.outcome = outcome;
    unpulled.add(entry.node);
    next = next == null ? entry : next;
    sent++;
    end += length;
    return entry.position;
  }

  /** Forgets the oldest message, and returns who wants to hear of that. */
  @Nullable Outcome removeFirst() {
    Entry first = Objects.requireNonNull(unpulled.peek());
    if (first == next) {
      pushedTo(first.end());
    }
    Outcome outcome = first.outcome;
    first.outcome = null;
    first.region = null;
    found = first == found ? null : found;
    first.node.remove();
    if (spare.size() < MAX_SPARE) {
      spare.add(first.node);
    }
    return outcome;
  }

  /** Fails those that lie in the application's memory. */
  void failAll(RdmaException cause) {
    for (Entry entry = unpulled.peek(); entry != null; entry = entry.node.nextMember()) {
      Outcome outcome = entry.outcome;
      entry.outcome = null;
      if (outcome != null) {
        outcome.ended(cause);
      }
    }
  }

  /**
   * Returns the message that holds a position of the payload, unless the peer has it or it is
   * unsent.
   */
  @Nullable Entry at(long position) {
    Entry entry = found != null && found.position <= position ? found : unpulled.peek();
    while (entry != null && entry.end() <= position) {
      entry = entry.node.nextMember();
    }
    found = entry;
    return entry != null && entry.position <= position ? entry : null;
  }

  @Nullable Entry nextToPush() {
    return next;
  }

  long pushed() {
    return pushed;
  }

  void pushedTo(long position) {
    pushed = position;
    while (next != null && next.end() <= pushed) {
      next = next.node.nextMember();
    }
  }

  /** Pushes on from a position, or from the nearest one that the peer may lack. */
  void rewind(long position) {
    next = unpulled.peek();
    pushedTo(Math.max(pulledBytes(), Math.min(position, end)));
  }
}
