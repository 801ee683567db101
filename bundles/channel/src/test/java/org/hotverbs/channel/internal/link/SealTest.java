package org.hotverbs.channel.internal.link;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SealTest {
  private static final byte[] KEY = new byte[Seal.KEY_BYTES];
  private static final byte[] PLAIN =
      "the same bytes each time".getBytes(StandardCharsets.US_ASCII);

  private static byte[] seal(Seal with) {
    byte[] sealed = new byte[PLAIN.length + Seal.TAG_BYTES];
    with.seal(PLAIN, 0, PLAIN.length, sealed);
    return sealed;
  }

  private static boolean opens(Seal with, byte[] sealed) {
    byte[] plain = new byte[sealed.length];
    return with.open(sealed, 0, sealed.length, plain)
        && Arrays.equals(PLAIN, Arrays.copyOf(plain, PLAIN.length));
  }

  @Test
  void bothEndsRenewTheKeyAtTheSamePacketAndNoPacketLooksLikeAnother() {
    Seal out = new Seal(KEY, 3);
    Seal in = new Seal(KEY, 3);
    Seal neverRenewed = new Seal(KEY);
    Set<ByteBuffer> seen = new HashSet<>();
    for (int i = 0; i < 10; i++) {
      byte[] sealed = seal(out);
      assertTrue(seen.add(ByteBuffer.wrap(sealed)));
      assertTrue(opens(in, sealed));
      assertEquals(i < 3, opens(neverRenewed, sealed));
    }
  }

  @Test
  void everyFlippedBitEveryCutAndAnotherOrderFail() {
    Seal out = new Seal(KEY);
    byte[] first = seal(out);
    assertFalse(opens(new Seal(KEY), seal(out)));
    for (int bit = 0; bit < Byte.SIZE * first.length; bit++) {
      byte[] changed = first.clone();
      changed[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
      assertFalse(new Seal(KEY).open(changed, 0, changed.length, new byte[changed.length]));
      assertFalse(new Seal(KEY).open(first, 0, bit / Byte.SIZE, new byte[first.length]));
    }
  }
}
