package org.hotverbs.channel.internal.receive;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.internal.wire.Packet;
import org.jspecify.annotations.Nullable;

/** The records that wait for a shared buffer, in their order of arrival. Its nodes are reused. */
final class EarlyMessages {
  private @Nullable Node first;
  private @Nullable Node last;
  private @Nullable Node spare;
  private int size;

  int size() {
    return size;
  }

  @Nullable Node first() {
    return first;
  }

  void add(SharedInbox from, ByteBuffer packet, int record) {
    Node node = spare == null ? new Node() : spare;
    int bytes = Packet.recordBytes(packet.getInt(record));
    if (node.record.capacity() < bytes) {
      node.record = ByteBuffer.allocate(Math.min(Packet.MAX_BYTES, 2 * bytes));
    }
    spare = node.next;
    node.record.put(0, packet, record, bytes);
    node.from = from;
    node.previous = last;
    node.next = null;
    if (last == null) {
      first = node;
    } else {
      last.next = node;
    }
    last = node;
    size++;
    from.waiting++;
  }

  /** The node's record stays readable until the next {@link #add}. */
  void remove(Node node) {
    if (node.previous == null) {
      first = node.next;
    } else {
      node.previous.next = node.next;
    }
    if (node.next == null) {
      last = node.previous;
    } else {
      node.next.previous = node.previous;
    }
    node.from().waiting--;
    node.from = null;
    node.previous = null;
    node.next = spare;
    spare = node;
    size--;
  }

  void removeAll(SharedInbox from) {
    for (Node node = first, next; node != null && from.waiting > 0; node = next) {
      next = node.next;
      if (node.from == from) {
        remove(node);
      }
    }
  }

  static final class Node {
    ByteBuffer record = ByteBuffer.allocate(0);
    @Nullable Node next;
    private @Nullable Node previous;
    private @Nullable SharedInbox from;

    SharedInbox from() {
      return Objects.requireNonNull(from);
    }
  }
}
