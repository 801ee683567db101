package org.hotverbs.channel.internal.protocol;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/** The windows that the peer offers on the current link, and the confirmations that it is owed. */
final class PeerWindows {
  /** A peer that asks for more before it has taken any answer gets no answer to those. */
  private static final int MAX_CONFIRMATIONS = 4 * OpenWindows.MAX_OPEN;

  private final Map<Integer, Entry> offered = new HashMap<>(2);
  private final ArrayDeque<Integer> confirmations = new ArrayDeque<>(1);

  // Spares the boxing of a key that is used again and again.
  private @Nullable Entry last;

  @Nullable Entry find(int key) {
    if (last == null || last.key != key) {
      last = offered.get(key);
    }
    return last;
  }

  void offered(RemoteAccess link, int key, byte[] descriptor) {
    if (offered.size() >= OpenWindows.MAX_OPEN || offered.containsKey(key)) {
      throw new Violation("too many windows, or one twice: key=" + key);
    }
    try {
      offered.put(key, new Entry(key, link.importWindow(key, descriptor)));
    } catch (IllegalArgumentException e) {
      throw new Violation("a window that cannot be read: " + e.getMessage());
    }
  }

  void withdrawn(int key, boolean confirm) {
    last = null;
    Entry entry = offered.remove(key);
    if (entry != null) {
      entry.withdrawn = true;
      entry.confirm = confirm;
      closeIfUnused(entry);
    }
  }

  void closeIfUnused(Entry entry) {
    if (entry.withdrawn && entry.reads == 0) {
      entry.window.close();
      if (entry.confirm && confirmations.size() < MAX_CONFIRMATIONS) {
        confirmations.add(entry.key);
      }
    }
  }

  boolean owesConfirmation() {
    return !confirmations.isEmpty();
  }

  int takeConfirmation() {
    return confirmations.remove();
  }

  /** The link closes its own imports. */
  void linkLost() {
    offered.clear();
    confirmations.clear();
    last = null;
  }

  static final class Entry {
    final int key;
    final RemoteAccess.PeerWindow window;

    /** How many requests that the device has not finished name this window. */
    int reads;

    private boolean withdrawn;
    private boolean confirm;

    private Entry(int key, RemoteAccess.PeerWindow window) {
      this.key = key;
      this.window = window;
    }
  }
}
