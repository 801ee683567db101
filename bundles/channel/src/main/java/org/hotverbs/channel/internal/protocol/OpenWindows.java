package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The windows that this end lets its peer read. Each link announces them anew, ahead of the records
 * that may name them.
 */
public final class OpenWindows {
  /** The application's 1,024, and the staging of large messages. */
  public static final int MAX_OPEN = 1025;

  /** Whoever has opened a window. */
  public interface Owner {
    /** The window is closed, and no read of it is under way on a link that still runs. */
    void released();

    /**
     * A link's device will not register the memory. Returning goes on without the window on that
     * link, and throwing gives the link up.
     */
    void refused(RdmaException cause);
  }

  private final Map<Integer, Entry> open = new HashMap<>(2);
  private final Map<Integer, Entry> unconfirmed = new HashMap<>(2);
  private final Set<Entry> offers = new LinkedHashSet<>(2);
  private final ArrayDeque<Entry> withdrawals = new ArrayDeque<>(1);
  private int lastKey;

  // Spares the boxing of a key that is used again and again.
  private @Nullable Entry last;

  public int count() {
    return open.size();
  }

  /** Opens a window, and returns its key. */
  public int open(Region region, Owner owner) {
    do {
      lastKey++;
    } while (open.containsKey(lastKey) || unconfirmed.containsKey(lastKey));
    Entry entry = new Entry(lastKey, region, owner);
    offers.add(entry);
    open.put(entry.key, entry);
    return entry.key;
  }

  /**
   * Closes a window. With {@code confirm}, it is released only when the peer says that its reads
   * have ended, because a read that hits a deregistered region stops the whole queue pair.
   */
  public void close(int key, boolean confirm) {
    last = null;
    Entry entry = open.remove(key);
    if (entry == null) {
      return;
    }
    offers.remove(entry);
    if (entry.announced) {
      withdrawals.add(entry);
    }
    if (entry.announced && confirm) {
      unconfirmed.put(key, entry);
    } else {
      entry.owner.released();
    }
  }

  /** Returns the memory of a window, unless that is closed. */
  @Nullable Region region(int key) {
    if (last == null || last.key != key) {
      last = open.get(key);
    }
    return last == null ? null : last.region;
  }

  /** Releases a window that was closed, as no read of it is under way. */
  public void confirmed(int key) {
    Entry entry = unconfirmed.remove(key);
    if (entry != null) {
      entry.owner.released();
    }
  }

  /** Returns whether anything must be told before more records go. */
  boolean hasNews() {
    return !withdrawals.isEmpty() || !offers.isEmpty();
  }

  /** Returns whether the next piece of news can be told now. An offer needs its registration. */
  boolean canAnnounce(RemoteAccess link) {
    while (withdrawals.isEmpty() && !offers.isEmpty()) {
      Entry entry = offers.iterator().next();
      try {
        return link.register(entry.region);
      } catch (RdmaException e) {
        entry.owner.refused(e);
        offers.remove(entry);
      }
    }
    return hasNews();
  }

  /**
   * Writes the next offer or withdrawal into a packet, and returns the length of its body.
   * Withdrawals go first, so that the peer never knows more than {@link #MAX_OPEN} windows.
   */
  int announce(RemoteAccess link, ByteBuffer packet, int at) {
    Entry withdrawn = withdrawals.poll();
    if (withdrawn != null) {
      int flags = unconfirmed.containsKey(withdrawn.key) ? Packet.CONFIRM : 0;
      Packet.describe(packet, at, Packet.WITHDRAWAL, flags, withdrawn.key);
      return 0;
    }
    Entry entry = offers.iterator().next();
    byte[] descriptor = link.descriptor(entry.region);
    offers.remove(entry);
    entry.announced = true;
    Packet.describe(packet, at, Packet.OFFER, 0, entry.key);
    packet.put(at + Packet.BODY, descriptor);
    return descriptor.length;
  }

  void linkLost() {
    withdrawals.clear();
    for (Entry entry : open.values()) {
      entry.announced = false;
      offers.add(entry);
    }
    List.copyOf(unconfirmed.keySet()).forEach(this::confirmed);
  }

  void closeAll() {
    List.copyOf(open.keySet()).forEach(key -> close(key, false));
  }

  private static final class Entry {
    final int key;
    final Region region;
    final Owner owner;
    boolean announced;

    Entry(int key, Region region, Owner owner) {
      this.key = key;
      this.region = region;
      this.owner = owner;
    }
  }
}
