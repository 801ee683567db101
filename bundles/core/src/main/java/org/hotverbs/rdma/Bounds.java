package org.hotverbs.rdma;

/** Range checks whose messages quote the offending value. */
final class Bounds {
  private Bounds() {}

  static int within(String name, int value, int min, int max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          name + " must be from " + min + " to " + max + ": " + name + "=" + value);
    }
    return value;
  }

  /** Without its membership bit, a P_Key of 0 marks an empty slot of a port's table. */
  static int partitionKey(int key) {
    if (key < 0 || key > 0xffff || (key & 0x7fff) == 0) {
      throw new IllegalArgumentException(
          "partitionKey must be from 0x0001 to 0xffff, and not 0x8000: partitionKey=0x"
              + Integer.toHexString(key));
    }
    return key;
  }

  static int mtu(int bytes) {
    if (bytes < 256 || bytes > 4096 || Integer.bitCount(bytes) != 1) {
      throw new IllegalArgumentException("mtu must be 256, 512, 1024, 2048 or 4096: mtu=" + bytes);
    }
    return bytes;
  }
}
