package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;

/** The windows that the peer offers on the current link. */
final class PeerWindows {
  static final int NOT_OFFERED = -1;

  private final Map<Integer, Integer> lengths = new HashMap<>(2);

  // Spares the boxing of a key that is used again and again.
  private int lastKey;
  private int lastLength = NOT_OFFERED;

  /** Returns a window's length, or {@link #NOT_OFFERED}. */
  int lengthOf(int key) {
    if (lastLength == NOT_OFFERED || lastKey != key) {
      lastLength = lengths.getOrDefault(key, NOT_OFFERED);
      lastKey = key;
    }
    return lastLength;
  }

  /** Takes a packet of the kind {@link Packet#OFFER}. */
  void offered(ByteBuffer packet, int at, int packetLength) {
    int key = (int) packet.getLong(at + Packet.SUBJECT);
    int length = packetLength == Packet.BODY + Integer.BYTES ? packet.getInt(at + Packet.BODY) : -1;
    if (length < 0 || lengths.size() >= OpenWindows.MAX_OPEN || lengths.containsKey(key)) {
      throw new Violation("too many windows, a damaged one, or one twice: key=" + key);
    }
    lengths.put(key, length);
  }

  void withdrawn(int key) {
    lengths.remove(key);
    lastLength = NOT_OFFERED;
  }

  void linkLost() {
    lengths.clear();
    lastLength = NOT_OFFERED;
  }
}
