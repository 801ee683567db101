package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The windows that this end lets its peer read. Each link announces them anew, ahead of the records
 * that may name them. A key means nothing to a device, nor to another channel.
 */
public final class OpenWindows {
  public static final int MAX_OPEN = 1024;

  /** Whoever has opened a window. */
  public interface Opener {
    /** The window is closed, and no device reads it any more. */
    void released();

    /** A link's device will not register the memory, so a read of it has been denied. */
    void refused(RdmaException cause);
  }

  private record Entry(int key, Region region, Opener owner) {}

  private final Responder responder;
  private final Map<Integer, Entry> open = new HashMap<>(2);
  private final Set<Integer> offers = new LinkedHashSet<>(2);
  private final ArrayDeque<Integer> withdrawals = new ArrayDeque<>(1);
  private int lastKey;

  // Spares the boxing of a key that is used again and again.
  private @Nullable Entry last;

  OpenWindows(Responder responder) {
    this.responder = responder;
  }

  public int count() {
    return open.size();
  }

  /** Opens a window, and returns its key. */
  public int open(Region region, Opener owner) {
    do {
      lastKey++;
    } while (open.containsKey(lastKey));
    offers.add(lastKey);
    open.put(lastKey, new Entry(lastKey, region, owner));
    return lastKey;
  }

  /** Closes a window. Reads of it that have not been answered are denied. */
  public void close(int key) {
    last = null;
    Entry entry = open.remove(key);
    if (entry != null) {
      if (!offers.remove(key)) {
        withdrawals.add(key);
      }
      responder.afterAnswers(entry.owner::released);
    }
  }

  /** Returns the memory of a window, unless that is closed. */
  @Nullable Region region(int key) {
    if (last == null || last.key != key) {
      last = open.get(key);
    }
    return last == null ? null : last.region;
  }

  void refused(int key, RdmaException cause) {
    Objects.requireNonNull(open.get(key)).owner.refused(cause);
  }

  /** Returns whether anything must be told before more records go. */
  boolean hasNews() {
    return !withdrawals.isEmpty() || !offers.isEmpty();
  }

  /**
   * Writes the next offer or withdrawal into a packet, and returns the length of its body.
   * Withdrawals go first, so that the peer never knows more than {@link #MAX_OPEN} windows.
   */
  int announce(ByteBuffer packet, int at) {
    Integer withdrawn = withdrawals.poll();
    if (withdrawn != null) {
      Packet.describe(packet, at, Packet.WITHDRAWAL, 0, withdrawn);
      return 0;
    }
    Integer key = offers.iterator().next();
    Packet.describe(packet, at, Packet.OFFER, 0, key);
    packet.putInt(at + Packet.BODY, Objects.requireNonNull(open.get(key)).region.length());
    offers.remove(key);
    return Integer.BYTES;
  }

  void linkLost() {
    withdrawals.clear();
    offers.addAll(open.keySet());
  }

  void closeAll() {
    List.copyOf(open.keySet()).forEach(this::close);
  }
}
