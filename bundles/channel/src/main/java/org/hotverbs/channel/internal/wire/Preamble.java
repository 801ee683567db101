package org.hotverbs.channel.internal.wire;

import java.nio.ByteBuffer;

/**
 * What a client may send before the listener's greeting. To other servers it is a negative length,
 * no TLS record, and a whole but invalid HTTP request, so they answer or hang up rather than wait.
 */
public final class Preamble {
  private static final byte[] BYTES = {-1, -1, -1, -1, 'H', 'V', 'C', 'H', '\r', '\n', '\r', '\n'};

  public static final int LENGTH = BYTES.length;

  private Preamble() {}

  public static ByteBuffer putInto(ByteBuffer out) {
    return out.put(BYTES);
  }

  /** Returns whether a buffer's remaining bytes agree with the preamble, as far as they go. */
  public static boolean mayStart(ByteBuffer in) {
    int length = Math.min(LENGTH, in.remaining());
    return in.slice(in.position(), length).equals(ByteBuffer.wrap(BYTES, 0, length));
  }
}
