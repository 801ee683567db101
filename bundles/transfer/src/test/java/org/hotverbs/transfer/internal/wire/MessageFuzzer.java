package org.hotverbs.transfer.internal.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A Jazzer target for all that a transfer's peer can send: it is refused, or else within bounds and
 * read back the same.
 */
public final class MessageFuzzer {
  private static final Path FOLDER = Path.of("/folder");

  private MessageFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    check(input);
    // The same bytes as a request, whose one right length a fuzzer would seldom hit.
    byte[] request =
        Messages.write(Request.offering(0, 0, 0, new Request.Segment(0, 1, 0, 0), 1)).array();
    System.arraycopy(input, 0, request, 1, Math.min(input.length, Request.BYTES));
    check(request);
  }

  private static void check(byte[] input) {
    Message message;
    try {
      message = Messages.read(ByteBuffer.wrap(input));
    } catch (Violation refused) {
      return;
    }
    try {
      ByteBuffer written = Messages.write(message);
      assertEquals(input.length, written.remaining());
      assertEquals(message, Messages.read(written));
    } catch (Violation e) {
      throw new AssertionError(message.toString(), e);
    }
    if (message instanceof Message.Offer offer) {
      requireInside(offer.name());
    } else if (message instanceof Message.Enter enter) {
      requireInside(enter.name());
    } else if (message instanceof Request request) {
      assertTrue(request.slot() < Request.SLOTS && request.length() <= Request.MAX_DATA_BYTES);
      long end = request.offset();
      for (Request.Segment run : request.runs()) {
        assertTrue(run.offset() == end && run.length() > 0 && run.address() + run.length() > 0);
        end += run.length();
      }
      assertEquals(Math.addExact(request.offset(), request.length()), end);
    }
  }

  private static void requireInside(Name name) {
    assertEquals(FOLDER, FOLDER.resolve(name.toPath()).normalize().getParent());
  }
}
