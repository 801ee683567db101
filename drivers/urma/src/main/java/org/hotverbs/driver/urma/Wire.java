package org.hotverbs.driver.urma;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.OpaqueBytes;

/**
 * What peers exchange. The first byte names the format; Java's numbers are big-endian, and the
 * library's structs are as it made them.
 */
final class Wire {
  static final byte JETTY = 0x55;
  static final byte JFR = 0x56;
  static final byte SEGMENT = 0x57;
  private static final SecureRandom TOKENS = new SecureRandom();

  private Wire() {}

  /** Returns a token value: the secret that a peer must show to reach a segment or a queue. */
  static int newToken() {
    return TOKENS.nextInt();
  }

  /**
   * Returns what follows the first byte, once the bytes are known to have this format and length.
   */
  static ByteBuffer body(OpaqueBytes given, String what, byte format, int length) {
    byte[] bytes = given.toBytes();
    if (bytes[0] != format || bytes.length != length) {
      throw new IllegalArgumentException(
          "not "
              + what
              + "; it is damaged, or is of another kind: format="
              + bytes[0]
              + " length="
              + bytes.length);
    }
    return ByteBuffer.wrap(bytes).position(1);
  }

  /** Copies the rest of a body into native memory. */
  static void copyRest(ByteBuffer body, long to) {
    byte[] rest = new byte[body.remaining()];
    body.get(rest);
    Raw.putBytes(to, rest);
  }
}
