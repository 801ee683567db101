package org.hotverbs.rdma.device;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A 128-bit RDMA address, laid out as an IPv6 address. IPv4 addresses are mapped into it.
 *
 * @param prefix the first eight bytes, read big-endian
 * @param interfaceId the last eight bytes, read big-endian
 */
public record GidAddress(long prefix, long interfaceId) {
  public static final int BYTES = 16;
  private static final long IPV4_MAPPED = 0xffffL << 32;
  private static final int GROUPS = 8;

  /** Reads 16 bytes in network order. */
  public static GidAddress fromBytes(byte[] bytes) {
    if (bytes.length != BYTES) {
      throw new IllegalArgumentException("a GID has 16 bytes: length=" + bytes.length);
    }
    ByteBuffer in = ByteBuffer.wrap(bytes);
    return new GidAddress(in.getLong(), in.getLong());
  }

  public static GidAddress of(InetAddress address) {
    byte[] bytes = address.getAddress();
    return bytes.length == BYTES
        ? fromBytes(bytes)
        : new GidAddress(0, IPV4_MAPPED | Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt()));
  }

  public byte[] toBytes() {
    return ByteBuffer.allocate(BYTES).putLong(prefix).putLong(interfaceId).array();
  }

  public InetAddress toInetAddress() {
    try {
      return InetAddress.getByAddress(toBytes());
    } catch (UnknownHostException impossible) {
      throw new AssertionError("16 bytes are an address", impossible);
    }
  }

  public boolean isIpv4() {
    return prefix == 0 && (interfaceId & 0xffffffff00000000L) == IPV4_MAPPED;
  }

  public boolean isLinkLocal() {
    return isIpv4() ? (interfaceId & 0xffff0000L) == 0xa9fe0000L : prefix >>> 54 == 0xfe80 >>> 6;
  }

  /** Returns the short form of RFC 5952, as in {@code fe80::1} and {@code ::ffff:10.0.0.5}. */
  @Override
  public String toString() {
    if (isIpv4()) {
      return "::ffff:" + toInetAddress().getHostAddress();
    }
    int gapStart = 0;
    int gapLength = 0;
    for (int group = 0, run = 0; group < GROUPS; group++) {
      run = group(group) == 0 ? run + 1 : 0;
      if (run > gapLength) {
        gapLength = run;
        gapStart = group - run + 1;
      }
    }
    return gapLength < 2
        ? groups(0, GROUPS)
        : groups(0, gapStart) + "::" + groups(gapStart + gapLength, GROUPS);
  }

  private int group(int index) {
    return (int) ((index < 4 ? prefix : interfaceId) >>> (48 - 16 * (index % 4))) & 0xffff;
  }

  private String groups(int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(index -> Integer.toHexString(group(index)))
        .collect(Collectors.joining(":"));
  }
}
