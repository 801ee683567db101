package org.hotverbs.channel.internal.receive;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.jspecify.annotations.Nullable;

/** The records that wait for a shared buffer, in their order of arrival. Its entries are reused. */
final class EarlyMessages {
  private final LinkedQueue<Entry> waiting = new LinkedQueue<>();
  private final LinkedQueue<Entry> spare = new LinkedQueue<>();

  int size() {
    return waiting.size();
  }

  @Nullable Entry first() {
    return waiting.peek();
  }

  void add(SharedInbox from, ByteBuffer packet, int record) {
    Entry entry = Objects.requireNonNullElseGet(spare.poll(), Entry::new);
    int bytes = Packet.recordBytes(packet.getInt(record));
    if (entry.record.capacity() < bytes) {
      entry.record = ByteBuffer.allocate(Math.min(Packet.MAX_BYTES, 2 * bytes));
    }
    entry.record.put(0, packet, record, bytes);
    entry.from = from;
    waiting.add(entry.node);
    from.waiting++;
  }

  /** The entry's record stays readable until the next {@link #add}. */
  void remove(Entry entry) {
    entry.node.remove();
    entry.from().waiting--;
    entry.from = null;
    spare.addFirst(entry.node);
  }

  void removeAll(SharedInbox from) {
    for (Entry entry = first(), next; entry != null && from.waiting > 0; entry = next) {
      next = entry.next();
      if (entry.from == from) {
        remove(entry);
      }
    }
  }

  static final class Entry {
    ByteBuffer record = ByteBuffer.allocate(0);
    private final LinkedQueue.Node<Entry> node = new LinkedQueue.Node<>(this);
    private @Nullable SharedInbox from;

    @Nullable Entry next() {
      return node.nextMember();
    }

    SharedInbox from() {
      return Objects.requireNonNull(from);
    }
  }
}
