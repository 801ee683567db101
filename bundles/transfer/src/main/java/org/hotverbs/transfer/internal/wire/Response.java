package org.hotverbs.transfer.internal.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Says that a {@link Request}'s blocks have been read and written, and frees its slot. */
public record Response(int id) implements Message {
  public static final int BYTES = 8;

  /**
   * Reads a response that is all that remains of the buffer. The original never sets the padding.
   */
  public static Response read(ByteBuffer bytes) throws Violation {
    if (bytes.remaining() != BYTES) {
      throw new Violation("a response has " + BYTES + " bytes: length=" + bytes.remaining());
    }
    Response response = new Response(bytes.slice().order(ByteOrder.LITTLE_ENDIAN).getInt());
    if (response.slot() >= Request.SLOTS) {
      throw new Violation("there is no such slot: slot=" + response.slot());
    }
    return response;
  }

  public void write(ByteBuffer bytes) {
    bytes.order(ByteOrder.LITTLE_ENDIAN).putInt(id).putInt(0);
  }

  public int slot() {
    return Request.slotOf(id);
  }
}
