package org.hotverbs.channel.internal.device;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.wire.Packet;

/**
 * Tests a link's path in both directions, with a small packet and then one that fills the MTU. A
 * link delivers in order, so whatever arrives behind these proves that they have crossed.
 */
public final class PathProbe {
  /** What the path is known to carry. */
  public enum Verdict {
    NOTHING,
    ONLY_SMALL_PACKETS,
    /** The peer's device has taken all that was sent, and its program has yet to answer. */
    UNDECIDED,
    EVERYTHING
  }

  private static final int PROBES = 2;
  private static final byte[] ZEROS = new byte[LinkSpec.MAX_MTU];

  private final int[] lengths = new int[PROBES];
  private boolean asks;
  private int owed;
  private int written;
  private int acknowledged;
  private int answers;

  Verdict verdict() {
    if (answers >= PROBES) {
      return Verdict.EVERYTHING;
    } else if (asks && (answers == 1 || acknowledged == 1)) {
      return Verdict.ONLY_SMALL_PACKETS;
    }
    return acknowledged == 0 ? Verdict.NOTHING : Verdict.UNDECIDED;
  }

  void ask(int mtu) {
    asks = true;
    lengths[0] = Packet.BODY;
    lengths[1] = Math.max(Packet.BODY, mtu);
    owed = PROBES;
  }

  /**
   * Returns whether other packets must wait. Virtual switches pass a GSO batch of packets whatever
   * their size, so the large probe has to travel alone.
   */
  boolean isUnderWay() {
    return asks && acknowledged < PROBES;
  }

  boolean owesPacket() {
    return written < owed;
  }

  /** Writes the next packet, and returns its length. */
  int write(ByteBuffer packets, int at) {
    int length = lengths[written++];
    packets.put(at, ZEROS, 0, length); // The buffer holds another channel's last packet.
    Packet.describe(packets, at, Packet.PROBE, asks ? Packet.ANSWER : 0, 0);
    return length;
  }

  /** Notes that a send of any kind has completed. Probes are the first. */
  void sent() {
    if (acknowledged < PROBES) {
      acknowledged++;
    }
  }

  void received(int flags, int length) {
    if ((flags & Packet.ANSWER) == 0) {
      answers++;
    } else if (owed < PROBES) {
      lengths[owed++] = Math.min(length, LinkSpec.MAX_MTU);
    }
  }
}
