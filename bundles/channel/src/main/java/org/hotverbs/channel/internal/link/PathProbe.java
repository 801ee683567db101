package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Packet;

/**
 * Tests a link in both directions, with a small packet and then one that fills the MTU. Each
 * carries a nonce that its receiver has chosen and told through the session, and so shows whose
 * queue pair it comes from.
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

  final long nonce = ByteBuffer.wrap(HmacChallenge.nonce()).getLong();
  long peerNonce;

  private final int[] lengths = new int[PROBES];
  private boolean asks;
  private boolean proven;
  private long owed;
  private long written;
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

  /** Returns whether the queue pair at the other end belongs to the session's peer. */
  boolean isProven() {
    return proven;
  }

  /** Starts a round. The last one must have been answered. */
  void ask(int mtu) {
    asks = true;
    answers = 0;
    acknowledged = 0;
    owe(Packet.BODY);
    owe(mtu);
  }

  boolean owesPacket() {
    return written < owed;
  }

  /** Writes the next packet, and returns its length. */
  int write(ByteBuffer packets, int at) {
    int length = lengths[(int) (written++ % PROBES)];
    packets.put(at, ZEROS, 0, length); // The buffer holds another channel's last packet.
    Packet.describe(packets, at, Packet.PROBE, asks ? Packet.ANSWER : 0, peerNonce);
    return length;
  }

  /** Notes that a send of any kind has completed. Probes are the first. */
  void sent() {
    if (acknowledged < PROBES) {
      acknowledged++;
    }
  }

  /** Returns false if the probe is from a stranger. */
  boolean received(ByteBuffer packet, int at, int length) {
    if (packet.getLong(at + Packet.SUBJECT) != nonce) {
      return false;
    }
    proven = true;
    if ((packet.get(at + Packet.FLAGS) & Packet.ANSWER) == 0) {
      answers++;
    } else if (owed - written < PROBES) {
      owe(length);
    }
    return true;
  }

  private void owe(int length) {
    lengths[(int) (owed++ % PROBES)] = Math.max(Packet.BODY, Math.min(length, LinkSpec.MAX_MTU));
  }
}
