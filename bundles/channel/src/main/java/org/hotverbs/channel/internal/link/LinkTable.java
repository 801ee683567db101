package org.hotverbs.channel.internal.link;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A port's links by id. An id has a serial, which tells a link from earlier ones in its place. */
final class LinkTable {
  private static final int INDEX_BITS = 16;
  static final int MAX_LINKS = 1 << INDEX_BITS;

  private final BitSet taken = new BitSet();
  private @Nullable QueuePairLink[] links = new QueuePairLink[16];
  private int lastSerial;

  /** Returns an id that is free until the next {@link #add}. */
  int nextId() {
    return ++lastSerial << INDEX_BITS | taken.nextClearBit(0);
  }

  void add(QueuePairLink link) {
    int index = indexOf(link.id);
    if (index >= links.length) {
      links = Arrays.copyOf(links, 2 * links.length);
    }
    taken.set(index);
    links[index] = link;
  }

  void remove(QueuePairLink link) {
    links[indexOf(link.id)] = null;
    taken.clear(indexOf(link.id));
  }

  @Nullable QueuePairLink find(int id) {
    QueuePairLink link = indexOf(id) < links.length ? links[indexOf(id)] : null;
    return link != null && link.id == id ? link : null;
  }

  List<QueuePairLink> all() {
    return taken.stream().mapToObj(index -> Objects.requireNonNull(links[index])).toList();
  }

  private static int indexOf(int id) {
    return id & (MAX_LINKS - 1);
  }
}
