package org.hotverbs.channel.internal.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.hotverbs.channel.internal.protocol.WireFuzzer;
import org.junit.jupiter.api.Test;

class WireTest {
  private static final ConnectionParameters PARAMETERS =
      new ConnectionParameters(0x10000, 0x20000, 1000);
  private static final PortAddress PORT =
      new PortAddress("a", 1, PortAddress.Fabric.ROCE, InetAddress.getLoopbackAddress());
  private static final String ZEROS = "00".repeat(32);

  /** Version 1, as the manual gives it. A peer of any release must go on understanding these. */
  private static final Map<String, Frame> FRAMES =
      Map.of(
          "01 48564348 01 01" + ZEROS,
          new Frame.Greeting(true, new byte[32]),
          "02 48564348 01 0000000000000001 0000000000000002 00 00010000 00020000 000003e8"
              + ZEROS
              + ZEROS,
          new Frame.Hello(
              new UUID(1, 2), false, PARAMETERS, new byte[32], new byte[32], Extensions.NONE),
          "03 00010000 00020000 000003e8 01 01 000161 01 01 00047f000001" + ZEROS,
          new Frame.Welcome(PARAMETERS, true, List.of(PORT), new byte[32], Extensions.NONE, ""),
          "04 02 00000003 000109",
          new Frame.Proposal(2, 3, new byte[] {9}, ""),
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

  /** What later releases have added to version 1. */
  private static final Map<String, Frame> ADDITIONS =
      Map.of(
          "02 48564348 01 0000000000000001 0000000000000002 00 00010000 00020000 000003e8"
              + ZEROS
              + ZEROS
              + "0000000f 0000000000000007 00047f000001 f001",
          new Frame.Hello(
              new UUID(1, 2),
              false,
              PARAMETERS,
              new byte[32],
              new byte[32],
              new Extensions(15, 7, new InetSocketAddress(PORT.address(), 0xf001))),
          "03 00010000 00020000 000003e8 00 00" + ZEROS + "00000001 0000000000000007 0000",
          new Frame.Welcome(
              PARAMETERS, false, List.of(), new byte[32], new Extensions(1, 7, null), ""),
          "03 00010000 00020000 000003e8 00 00" + ZEROS + "00000010 0000000000000007 0000 000161",
          new Frame.Welcome(
              PARAMETERS, false, List.of(), new byte[32], new Extensions(16, 7, null), "a"),
          "04 02 00000003 000109 000161",
          new Frame.Proposal(2, 3, new byte[] {9}, "a"),
          "0a f001",
          new Frame.Moved(0xf001));

  private static ByteBuffer encode(Frame frame) {
    return Frames.encode(frame, ByteBuffer.allocate(Frames.MAX_BYTES));
  }

  private static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex.replace(" ", ""));
  }

  @Test
  void aRemarkIsNotTakenForExtensions() {
    String remark = "longer than the shortest extensions";
    Frame welcome =
        new Frame.Welcome(
            new ConnectionParameters(1 << 16, 1 << 20, 1000),
            false,
            List.of(),
            new byte[32],
            Extensions.NONE,
            remark);

    Frame.Welcome read = (Frame.Welcome) Frames.decode(encode(welcome).position(2));

    assertEquals(List.of(Extensions.NONE, remark), List.of(read.extensions(), read.remark()));
  }

  @Test
  void framesKeepTheirBytes() {
    Map<String, Frame> all = new HashMap<>(FRAMES);
    all.putAll(ADDITIONS);
    all.forEach(
        (hex, frame) -> {
          assertEquals(ByteBuffer.wrap(bytes(hex)), encode(frame).position(2));
          assertEquals(encode(frame), encode(Frames.decode(ByteBuffer.wrap(bytes(hex + "ff")))));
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
    PortAddress longest =
        new PortAddress("語".repeat(64), 1, PortAddress.Fabric.ROCE, InetAddress.getByName("::1"));
    assertTrue(
        encode(
                    new Frame.Welcome(
                        PARAMETERS,
                        true,
                        Collections.nCopies(Frames.MAX_PORTS, longest),
                        new byte[32],
                        new Extensions(Extensions.ALL, 1, null),
                        "語".repeat(5000)))
                .limit()
            <= Frames.MAX_BYTES);
  }

  @Test
  void damagedFramesAndPacketsAreRefusedOrHarmless() {
    String packet =
        "0c 00000000 01 00 0000 000000000000000c" + "00".repeat(24) + "00000005 0102030405000000";
    Stream.of(FRAMES.keySet(), ADDITIONS.keySet(), Set.of(packet))
        .flatMap(Set::stream)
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
  }
}
