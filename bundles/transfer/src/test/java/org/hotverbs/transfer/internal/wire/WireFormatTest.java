package org.hotverbs.transfer.internal.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.hotverbs.transfer.internal.wire.Message.Check;
import org.hotverbs.transfer.internal.wire.Message.Content;
import org.hotverbs.transfer.internal.wire.Message.Done;
import org.hotverbs.transfer.internal.wire.Message.Enter;
import org.hotverbs.transfer.internal.wire.Message.Hello;
import org.hotverbs.transfer.internal.wire.Message.Hole;
import org.hotverbs.transfer.internal.wire.Message.Offer;
import org.hotverbs.transfer.internal.wire.Message.Signal;
import org.hotverbs.transfer.internal.wire.Message.Start;
import org.hotverbs.transfer.internal.wire.Message.Sum;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Pins version 2 of the wire, as docs/transfer.md gives it. */
class WireFormatTest {
  private static final HexFormat HEX = HexFormat.of();

  static Stream<Arguments> samples() throws Violation {
    Name name = Name.of("é".getBytes(StandardCharsets.UTF_8));
    return Stream.of(
        Arguments.of(new Hello(0x102), "01 48564654 02000000 0201000000000000"),
        Arguments.of(new Enter(0x1ed, name), "02 ed01 c3a9"),
        Arguments.of(
            new Offer(31, 0x1a4, 5, -2, name),
            "03 1f00 a401 0500000000000000 feffffffffffffff c3a9"),
        Arguments.of(new Check(1, 2), "04 0100 0200000000000000"),
        Arguments.of(
            new Sum(1, new Checksum().value()),
            "05 0100 e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
        Arguments.of(new Start(1, 2), "06 0100 0200000000000000"),
        Arguments.of(
            Request.offering(15, 233, 3, new Request.Segment(7, 4097, 0x1000, 1L << 32), 4096),
            "07 e9000f00 0200 0300 07000000 00100000 0010000000000000 0000000001000000 07000000 01000000 0020000000000000 0010000001000000"
                + "00".repeat(14 * 24)),
        Arguments.of(new Response(0xf00e9), "08 e9000f00 00000000"),
        Arguments.of(new Done(1), "09 0100"),
        Arguments.of(new Content(1, ByteBuffer.wrap(new byte[] {7, 8})), "0f 0100 0708"),
        Arguments.of(new Hole(1, 2), "0e 0100 0200000000000000"),
        Arguments.of(new Sum(1, new Checksum().countingOn().value()), "05 0100" + "00".repeat(32)),
        Arguments.of(Signal.WELCOME, "0a"),
        Arguments.of(Signal.LEAVE, "0b"),
        Arguments.of(Signal.END, "0c"),
        Arguments.of(Signal.FINISHED, "0d"));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void aMessageHasItsDocumentedBytesAndNoChangeOfThemGetsPastTheParser(Message message, String hex)
      throws Violation {
    byte[] bytes = HEX.parseHex(hex.replace(" ", ""));
    assertEquals(ByteBuffer.wrap(bytes), Messages.write(message));
    assertEquals(message, Messages.read(ByteBuffer.wrap(bytes)));
    for (int at = 0; at < Math.min(bytes.length, 64); at++) {
      MessageFuzzer.fuzzerTestOneInput(Arrays.copyOf(bytes, at));
      for (int value : new int[] {0, 1, 16, 17, '.', '/', 0x7f, 0x80, 0xff}) {
        byte[] changed = bytes.clone();
        changed[at] = (byte) value;
        MessageFuzzer.fuzzerTestOneInput(changed);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "01485646540100000000, sender=1 receiver=2",
    "02ed012e2e, name=..",
    "02ed012f, name=/",
    "02ed016100, not a name",
    "02ed01, length=0",
    "02ed0961, only permissions",
    "092000, at most 32 files",
    "09010000, too long",
    "0901, cut short",
    "0700, 392 bytes",
    "10, unknown"
  })
  void aRefusalSaysWhy(String hex, String words) {
    String message =
        assertThrows(Violation.class, () -> Messages.read(ByteBuffer.wrap(HEX.parseHex(hex))))
            .getMessage();
    assertTrue(message.contains(words), message);
  }
}
