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

  static int mtu(int bytes) {
    if (bytes < 256 || bytes > 4096 || Integer.bitCount(bytes) != 1) {
      throw new IllegalArgumentException("mtu must be 256, 512, 1024, 2048 or 4096: mtu=" + bytes);
    }
    return bytes;
  }
}
