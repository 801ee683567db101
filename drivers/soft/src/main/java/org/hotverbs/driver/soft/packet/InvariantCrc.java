package org.hotverbs.driver.soft.packet;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.hotverbs.driver.soft.state.Endpoint;

/**
 * RoCEv2's CRC-32, which also covers the IP and UDP headers that a socket neither writes nor sees.
 *
 * <p>All of those can be inferred but IPv4's identification and don't-fragment flag. A CRC is
 * linear, so a receiver can work out which change to those four bytes would explain a mismatch, and
 * accept the packet only if the change is confined to these 17 bits.
 */
public final class InvariantCrc {
  private static final int POLYNOMIAL = 0xedb88320;
  private static final int ONE = 0x80000000;
  private static final int LINK_BYTES = 8;
  private static final int IPV4_BYTES = 20;
  private static final int IPV6_BYTES = 40;
  private static final int UDP_BYTES = 8;
  private static final int UDP_PROTOCOL = 17;
  private static final int DONT_FRAGMENT = 0x4000;
  private static final int IDENTIFICATION_OFFSET = 4;

  /** The bits that a socket cannot know, in the little-endian word at the identification. */
  private static final int UNKNOWN_BITS = 0x0040ffff;

  /** For each packet length in words, the factor that carries a difference back to that word. */
  private static final int[] REWIND = rewindFactors();

  /** The JVM's CRC takes aligned blocks at once, and other bytes one by one. */
  private static final int BLOCK_BYTES = 16;

  /** So much of a packet is copied behind its headers, which is cheaper than a second call. */
  private static final int SHORT_BYTES = 512;

  private final CRC32 crc = new CRC32();
  private final ByteBuffer headers =
      ByteBuffer.allocateDirect(2 * SHORT_BYTES).alignedSlice(BLOCK_BYTES);
  private final ByteBuffer packets;
  private final ByteBuffer window;

  public InvariantCrc(ByteBuffer packets) {
    this.packets = packets;
    window = packets.duplicate();
  }

  /** Writes the last four bytes of a packet that will leave with the given IPv4 identification. */
  public void seal(int offset, int length, Endpoint from, Endpoint to, int identification) {
    packets.putInt(
        offset + length - Packet.ICRC_BYTES,
        Integer.reverseBytes(compute(offset, length, from, to, identification)));
  }

  /** Checks a well-formed packet. It is quickest if the identification is guessed right. */
  boolean verify(int offset, int length, Endpoint from, Endpoint to, int likelyIdentification) {
    int difference =
        compute(offset, length, from, to, likelyIdentification)
            ^ Integer.reverseBytes(packets.getInt(offset + length - Packet.ICRC_BYTES));
    return difference == 0
        || (to.isIpv4() && (multiply(difference, REWIND[length / 4]) & ~UNKNOWN_BITS) == 0);
  }

  private int compute(int offset, int length, Endpoint from, Endpoint to, int identification) {
    int udpLength = UDP_BYTES + length;
    int rest = length - Packet.BTH_BYTES - Packet.ICRC_BYTES;
    int copied = rest <= SHORT_BYTES ? rest : 0;
    int bytes =
        LINK_BYTES
            + (to.isIpv4() ? IPV4_BYTES : IPV6_BYTES)
            + UDP_BYTES
            + Packet.BTH_BYTES
            + copied;
    // The link's first four ones clear the CRC's register, so zeros after them fill a block for
    // free.
    headers
        .clear()
        .putInt(-1)
        .putLong(0)
        .putLong(0)
        .position(Integer.BYTES + (-bytes & (BLOCK_BYTES - 1)));
    // Fields that routers may change count as ones.
    headers.putInt(-1);
    if (to.isIpv4()) {
      headers
          .putInt(0x45ff0000 | (IPV4_BYTES + udpLength))
          .putInt(identification << 16 | DONT_FRAGMENT)
          .putInt(0xff00ffff | UDP_PROTOCOL << 16)
          .putInt((int) from.interfaceId())
          .putInt((int) to.interfaceId());
    } else {
      headers
          .putInt(0x6fffffff)
          .putInt(udpLength << 16 | UDP_PROTOCOL << 8 | 0xff)
          .putLong(from.prefix())
          .putLong(from.interfaceId())
          .putLong(to.prefix())
          .putLong(to.interfaceId());
    }
    headers.putInt(from.port() << 16 | to.port()).putInt(udpLength << 16 | 0xffff);
    headers.putLong(packets.getLong(offset) | 0xff000000L).putInt(packets.getInt(offset + 8));
    headers.put(headers.position(), packets, offset + Packet.BTH_BYTES, copied);
    crc.reset();
    crc.update(headers.position(headers.position() + copied).flip());
    if (copied < rest) {
      crc.update(
          window.limit(offset + length - Packet.ICRC_BYTES).position(offset + Packet.BTH_BYTES));
    }
    return (int) crc.getValue();
  }

  /** Multiplies two polynomials, written with the lowest power in the highest bit. */
  private static int multiply(int a, int b) {
    int product = 0;
    int shifted = b;
    for (int rest = a; rest != 0; rest <<= 1) {
      product ^= shifted & (rest >> 31);
      shifted = (shifted >>> 1) ^ (POLYNOMIAL & -(shifted & 1));
    }
    return product;
  }

  private static int[] rewindFactors() {
    int[] factors = new int[Packet.MAX_BYTES / 4 + 1];
    int factor = divide(ONE, IPV4_BYTES - IDENTIFICATION_OFFSET + UDP_BYTES - Packet.ICRC_BYTES);
    for (int words = 0; words < factors.length; words++) {
      factors[words] = factor;
      factor = divide(factor, 4);
    }
    return factors;
  }

  /** Undoes what so many zero bytes do to a CRC's register. */
  private static int divide(int register, int bytes) {
    int value = register;
    for (int bit = 0; bit < bytes * Byte.SIZE; bit++) {
      value = value < 0 ? (value ^ POLYNOMIAL) << 1 | 1 : value << 1;
    }
    return value;
  }
}
