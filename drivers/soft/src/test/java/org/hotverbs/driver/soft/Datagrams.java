package org.hotverbs.driver.soft;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.CRC32;

/** Builds packets byte by byte, sharing no code with the driver. */
final class Datagrams {
  private Datagrams() {}

  /** Returns a packet with room for its CRC. */
  static byte[] packet(int opcode, int queuePair, int psn, byte[] rest) {
    int pad = -rest.length & 3;
    return ByteBuffer.allocate(12 + rest.length + pad + 4)
        .put((byte) opcode)
        .put((byte) (pad << 4))
        .putShort((short) -1)
        .putInt(queuePair)
        .putInt(0x80000000 | (psn & 0xffffff))
        .put(rest)
        .array();
  }

  static byte[] remote(long address, int key, int length, int dataBytes) {
    byte[] bytes = new byte[16 + dataBytes];
    Arrays.fill(bytes, (byte) 0x5a);
    return ByteBuffer.wrap(bytes).putLong(address).putInt(key).putInt(length).array();
  }

  /** Sets the CRC of a packet between two ports of 127.0.0.1. */
  static byte[] sealed(byte[] packet, int fromPort, int toPort, int identification) {
    ByteBuffer covered =
        ByteBuffer.allocate(36 + packet.length - 4)
            .putLong(-1)
            .put((byte) 0x45)
            .put((byte) -1)
            .putShort((short) (28 + packet.length))
            .putShort((short) identification)
            .putShort((short) 0x4000)
            .put((byte) -1)
            .put((byte) 17)
            .putShort((short) -1)
            .putInt(0x7f000001)
            .putInt(0x7f000001)
            .putShort((short) fromPort)
            .putShort((short) toPort)
            .putShort((short) (8 + packet.length))
            .putShort((short) -1)
            .put(packet, 0, packet.length - 4)
            .put(36 + 4, (byte) -1);
    CRC32 crc = new CRC32();
    crc.update(covered.array());
    return ByteBuffer.wrap(packet.clone())
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(packet.length - 4, (int) crc.getValue())
        .array();
  }
}
