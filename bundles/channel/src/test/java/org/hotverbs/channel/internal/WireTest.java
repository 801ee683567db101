package org.hotverbs.channel.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Outlet;
import org.hotverbs.channel.internal.wire.Terms;
import org.hotverbs.channel.internal.wire.Violation;
import org.junit.jupiter.api.Test;

class WireTest {
  private static final Terms TERMS = new Terms(0x10000, 0x20000, 1000);
  private static final Outlet OUTLET =
      new Outlet("a", 1, Outlet.Fabric.ROCE, InetAddress.getLoopbackAddress());
  private static final String ZEROS = "00".repeat(32);

  /** Version 1, as the manual gives it. A peer of any release must go on understanding these. */
  private static final Map<String, Frame> FRAMES =
      Map.of(
          "01 48564348 01 01" + ZEROS,
          new Frame.Greeting(true, new byte[32]),
          "02 48564348 01 0000000000000001 0000000000000002 00 00010000 00020000 000003e8"
              + ZEROS
              + ZEROS,
          new Frame.Hello(new UUID(1, 2), false, TERMS, new byte[32], new byte[32]),
          "03 00010000 00020000 000003e8 01 01 000161 01 01 00047f000001" + ZEROS,
          new Frame.Welcome(TERMS, true, List.of(OUTLET), new byte[32]),
          "04 02 00000003 000109",
          new Frame.Proposal(2, 3, new byte[] {9}),
          "05 00000003 000109",
          new Frame.Acceptance(3, new byte[] {9}),
          "06",
          new Frame.Heartbeat(),
          "07 000161",
          new Frame.Broken("a"),
          "08 000161",
          new Frame.Failed("a"),
          "09 0000000000000004 0000000000000005",
          new Frame.Goodbye(4, 5));

  private static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex.replace(" ", ""));
  }

  @Test
  void framesKeepTheirBytes() {
    FRAMES.forEach(
        (hex, frame) -> {
          assertEquals(ByteBuffer.wrap(bytes(hex)), Frames.encode(frame).position(2));
          assertEquals(
              Frames.encode(frame),
              Frames.encode(Frames.decode(ByteBuffer.wrap(bytes(hex + "ff")))));
        });
  }

  @Test
  void anotherVersionIsNamed() {
    assertTrue(
        assertThrows(Violation.class, () -> Frames.decode(ByteBuffer.wrap(bytes("01 48564348 02"))))
            .getMessage()
            .contains("speaks version 2"));
  }

  @Test
  void theLongestWelcomeFitsAFrame() throws Exception {
    Outlet longest =
        new Outlet("語".repeat(64), 1, Outlet.Fabric.ROCE, InetAddress.getByName("::1"));
    assertTrue(
        Frames.encode(
                    new Frame.Welcome(
                        TERMS,
                        true,
                        Collections.nCopies(Frames.MAX_OUTLETS, longest),
                        new byte[32]))
                .limit()
            <= Frames.MAX_BYTES);
  }

  @Test
  void damagedFramesAndPacketsAreRefusedOrHarmless() {
    String packet =
        "0c 00000000 01 00 0000 000000000000000c" + "00".repeat(24) + "00000005 0102030405000000";
    WireFuzzer.fuzzerInitialize();
    try {
      Stream.concat(FRAMES.keySet().stream(), Stream.of(packet))
          .map(WireTest::bytes)
          .forEach(
              good -> {
                for (int at = 0; at < good.length; at++) {
                  WireFuzzer.fuzzerTestOneInput(Arrays.copyOf(good, at));
                  for (int value : new int[] {0, 1, 2, 3, 0x1b, 0x7f, 0x80, 0xff}) {
                    byte[] changed = good.clone();
                    changed[at] = (byte) value;
                    WireFuzzer.fuzzerTestOneInput(changed);
                  }
                }
              });
    } finally {
      WireFuzzer.fuzzerTearDown();
    }
  }
}
