package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.HexFormat;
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

  private static boolean verifies(byte[] packet) {
    return new InvariantCrc(ByteBuffer.wrap(packet)).verify(0, packet.length, KERNEL, SOFT, 0);
  }
}
