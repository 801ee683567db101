package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Packet;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a link on an encrypted channel. Packets are built and read on the heap, so the memory
 * that a device can reach holds only sealed ones. The link's number stays readable, since it says
 * which key to use. Used under the domain's lock.
 */
final class SealedPackets {
  /** What the links of a port share. */
  static final class Buffers {
    final ByteBuffer outgoing = ByteBuffer.allocate(Packet.MAX_BYTES);
    final ByteBuffer incoming = ByteBuffer.allocate(Packet.MAX_BYTES);
    private final byte[] sealed = new byte[Packet.MAX_BYTES];
  }

  static final int REJECTED = -1;

  private static final int START = Packet.KIND;

  /** What the peer is to seal with. Only the session's TLS carries it. */
  final byte[] ownKey = HmacChallenge.nonce();

  private final Seal in = new Seal(ownKey);
  private @Nullable Seal out;

  void sealWith(byte[] peerKey) {
    out = new Seal(peerKey);
  }

  /** Seals the outgoing packet into a device's buffer, and returns its length there. */
  int seal(Buffers buffers, int length, ByteBuffer into, int at) {
    Objects.requireNonNull(out)
        .seal(buffers.outgoing.array(), START, length - START, buffers.sealed);
    into.put(at + START, buffers.sealed, START, length - START + Seal.TAG_BYTES);
    return length + Seal.TAG_BYTES;
  }

  /**
   * Makes a device's packet the incoming one, and returns its length there or {@link #REJECTED}.
   */
  int open(Buffers buffers, ByteBuffer from, int at, int length) {
    from.get(at, buffers.sealed, 0, length);
    return in.open(buffers.sealed, START, length - START, buffers.incoming.array())
        ? length - Seal.TAG_BYTES
        : REJECTED;
  }
}
