package org.hotverbs.channel.internal.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.protocol.WireFuzzer;
import org.junit.jupiter.api.Test;

class WireTest {
  private static final ConnectionParameters PARAMETERS =
      new ConnectionParameters(0x10000, 0x20000, 1000);
  private static final PortAddress PORT =
      new PortAddress("a", 1, PortAddress.Fabric.ROCE, InetAddress.getLoopbackAddress(), true);
  private static final String PORT_BYTES = "000161 01 01 00047f000001 01";
  private static final Introduction INTRODUCTION =
      new Introduction(PARAMETERS, Introduction.Wish.ALWAYS, true, 7, 8);
  private static final String INTRODUCTION_BYTES =
      "00010000 00020000 000003e8 02 01 0000000000000007 0000000000000008";
  private static final QueueEnd END =
      new QueueEnd(3, 4, new byte[] {9}, new byte[] {8}, 5, new byte[] {7});
  private static final String END_BYTES = "00000003 0000000000000004 000109 000108 00000005 000107";
  private static final String ZEROS = "00".repeat(32);

  /** Version 2, as the manual gives it. */
  private static final Map<String, Frame> FRAMES =
      Map.ofEntries(
          Map.entry(
              "01 48564348 01 01" + ZEROS + "02 01",
              new Frame.Greeting(true, new byte[32], 2, true)),
          Map.entry(
              "02 48564348 02 0000000000000001 0000000000000002 01"
                  + INTRODUCTION_BYTES
                  + "00047f000001 f001 00047f000001 0002"
                  + ZEROS
                  + ZEROS,
              new Frame.Hello(
                  new UUID(1, 2),
                  Frame.Purpose.RESUME,
                  INTRODUCTION,
                  new InetSocketAddress(PORT.address(), 0xf001),
                  new InetSocketAddress(PORT.address(), 2),
                  new byte[32],
                  new byte[32])),
          Map.entry(
              "03" + INTRODUCTION_BYTES + "01" + ZEROS,
              new Frame.Welcome(INTRODUCTION, true, new byte[32])),
          Map.entry("04", new Frame.Inquiry()),
          Map.entry(
              "05 01 00 01" + PORT_BYTES + "000161",
              new Frame.Ports(true, false, List.of(PORT), "a")),
          Map.entry("06", Frame.HEARTBEAT),
          Map.entry("07 05 000161", new Frame.Verdict(new Reason(TcpCause.FAULT, "a"))),
          Map.entry("08 000161", new Frame.Failed("a")),
          Map.entry("09 0000000000000004 0000000000000005", new Frame.Goodbye(4, 5)),
          Map.entry(
              "0a 00000001" + PORT_BYTES + PORT_BYTES + END_BYTES,
              new Frame.Offer(1, PORT, PORT, END)),
          Map.entry("0b 00000001" + END_BYTES, new Frame.Accept(1, END)),
          Map.entry("0c 00000001 000161", new Frame.Decline(1, "a")),
          Map.entry("0d 00000002 000161", new Frame.Use(2, "a")),
          Map.entry("0e", new Frame.Ping()),
          Map.entry("0f", new Frame.Pong()));

  private static ByteBuffer encode(Frame frame) {
    return Frames.encode(frame, ByteBuffer.allocate(Frames.MAX_BYTES)).flip();
  }

  private static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex.replace(" ", ""));
  }

  @Test
  void framesKeepTheirBytes() {
    FRAMES.forEach(
        (hex, frame) -> {
          assertEquals(ByteBuffer.wrap(bytes(hex)), encode(frame).position(2));
          assertEquals(encode(frame), encode(Frames.decode(ByteBuffer.wrap(bytes(hex + "ff")))));
        });
  }

  @Test
  void anotherVersionIsNamed() {
    assertTrue(
        assertThrows(Violation.class, () -> Frames.decode(ByteBuffer.wrap(bytes("02 48564348 01"))))
            .getMessage()
            .contains("one end speaks version 1"));
  }

  @Test
  void theLongestListOfPortsFitsAFrame() throws Exception {
    PortAddress longest =
        new PortAddress(
            "語".repeat(64), 1, PortAddress.Fabric.ROCE, InetAddress.getByName("::1"), true);
    assertTrue(
        encode(
                    new Frame.Ports(
                        true,
                        false,
                        Collections.nCopies(Frames.MAX_PORTS, longest),
                        "語".repeat(5000)))
                .limit()
            <= Frames.MAX_BYTES);
  }

  @Test
  void damagedFramesAndPacketsAreRefusedOrHarmless() {
    String header = "0000" + "00".repeat(24);
    String small = "00 0c 00000000 01 00" + header + "00".repeat(16) + "00000005 0102030405000000";
    String large =
        "00 04 00000000 02 00"
            + header
            + "0000000000000001 0000000000000000 00040000"
            + "00 14 00000000 01 00"
            + header
            + "0000000000000000 00000000000f0000 00002710 00000001 00000000 0000000000000000"
            + "01 00 0000000000000000 00002710";
    String read =
        "00 08 00000000 06 00" + header + "0000000000000001 0000000000000000 00000002 00000010";
    String move =
        "02 2e 0a 00000001"
            + PORT_BYTES
            + PORT_BYTES
            + END_BYTES
            + "02 07 0d 00000001 0000 02 07 0d 00000002 0000";
    String answer =
        "03 00 02 14 0b 00000001"
            + END_BYTES
            + "03 00 02 07 0c 00000001 0000 02 07 0d 00000002 0000";
    Stream.concat(FRAMES.keySet().stream(), Stream.of(small, large, read, move, answer))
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
