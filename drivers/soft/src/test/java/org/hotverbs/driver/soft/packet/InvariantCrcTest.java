package org.hotverbs.driver.soft.packet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.CRC32;
import org.hotverbs.driver.soft.state.Endpoint;
import org.junit.jupiter.api.Test;

class InvariantCrcTest {
  /** A fetch-and-add captured from Linux 6.1's rdma_rxe, with the IPv4 identification 0xe074. */
  private static final byte[] FROM_KERNEL =
      HexFormat.of()
          .parseHex(
              "1400ffff00c8000180ffff003680955f160d4828a6f8f46f01020304050607080000000000000000812de58b");

  private static final Endpoint KERNEL = new Endpoint().set(0, 0xffff_0a4e0002L, 49395);
  private static final Endpoint SOFT = new Endpoint().set(0, 0xffff_0a4e0001L, 4791);

  @Test
  void sealsAsTheKernelDoes() {
    ByteBuffer packet = ByteBuffer.wrap(FROM_KERNEL.clone()).putInt(FROM_KERNEL.length - 4, 0);
    new InvariantCrc(packet).seal(0, FROM_KERNEL.length, KERNEL, SOFT, 0xe074);
    assertArrayEquals(FROM_KERNEL, packet.array());
  }

  @Test
  void verifiesWithoutKnowingTheIdentification() {
    assertTrue(verifies(FROM_KERNEL));
  }

  @Test
  void findsEveryFlippedBitButThoseThatSwitchesMayChange() {
    for (int bit = 0; bit < FROM_KERNEL.length * 8; bit++) {
      byte[] damaged = FROM_KERNEL.clone();
      damaged[bit / 8] ^= (byte) (1 << (bit % 8));
      assertEquals(bit / 8 == 4, verifies(damaged), "bit " + bit);
    }
  }

  @Test
  void everyLengthGetsTheCrcOfTheSpecification() {
    Endpoint from6 = new Endpoint().set(0xfd00L << 48, 2, 49395);
    Endpoint to6 = new Endpoint().set(0xfd00L << 48, 1, 4791);
    byte[] bytes = new byte[Packet.MAX_BYTES];
    new Random(1).nextBytes(bytes);
    ByteBuffer packet = ByteBuffer.wrap(bytes);
    InvariantCrc crc = new InvariantCrc(packet);
    for (int length = 16; length <= bytes.length; length += 4) {
      crc.seal(0, length, KERNEL, SOFT, 7);
      assertEquals(
          plainCrc(
              String.format("45ff%04x00074000ff11ffff0a4e00020a4e0001", length + 28),
              bytes,
              length),
          packet.getInt(length - 4));
      crc.seal(0, length, from6, to6, 0);
      assertEquals(
          plainCrc(
              String.format("6fffffff%04x11fffd00%028xfd00%028x", length + 8, 2, 1), bytes, length),
          packet.getInt(length - 4));
    }
  }

  private static int plainCrc(String ipHeader, byte[] packet, int length) {
    byte[] masked = packet.clone();
    masked[4] = -1;
    CRC32 crc = new CRC32();
    crc.update(
        HexFormat.of()
            .parseHex("ff".repeat(8) + ipHeader + String.format("c0f312b7%04xffff", length + 8)));
    crc.update(masked, 0, length - 4);
    return Integer.reverseBytes((int) crc.getValue());
  }

  private static boolean verifies(byte[] packet) {
    return new InvariantCrc(ByteBuffer.wrap(packet)).verify(0, packet.length, KERNEL, SOFT, 0);
  }
}
