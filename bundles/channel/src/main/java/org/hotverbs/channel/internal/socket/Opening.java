package org.hotverbs.channel.internal.socket;

import java.nio.ByteBuffer;

/**
 * The first bytes of what Hotverbs itself says on a socket. To other servers they are a negative
 * length, no TLS record, and a whole but invalid HTTP request, so those answer or hang up.
 */
enum Opening {
  /** A side connection. The client's port of the connection to move follows, and its urgency. */
  CLAIM('m'),
  /** The server's first answer to that. */
  CLAIM_HEARD('a'),
  CLIENT_HELLO('c'),
  SERVER_HELLO('s'),
  REPLY('r');

  static final int LENGTH = 12;

  private final byte kind;

  Opening(char kind) {
    this.kind = (byte) kind;
  }

  /** Returns a buffer that holds this opening, and has room for so many bytes more. */
  ByteBuffer with(int bytes) {
    return ByteBuffer.allocate(LENGTH + bytes)
        .put(new byte[] {-1, -1, -1, -1, 'H', 'V', 'S', kind, '\r', '\n', '\r', '\n'});
  }

  /** Returns whether a buffer's remaining bytes are this opening, and at least so many more. */
  boolean starts(ByteBuffer in, int bytes) {
    return in.remaining() >= LENGTH + bytes
        && in.slice(in.position(), LENGTH).equals(with(0).flip());
  }
}
