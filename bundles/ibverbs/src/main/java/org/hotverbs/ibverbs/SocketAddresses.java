package org.hotverbs.ibverbs;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.abi.SockaddrIn;
import org.hotverbs.ibverbs.abi.SockaddrIn6;

/** Converts between Java's socket addresses and C's. */
final class SocketAddresses {
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;

  private SocketAddresses() {}

  static Scratch toC(InetAddress host, int port) {
    Scratch scratch = new Scratch(SockaddrIn6.SIZEOF);
    long address = scratch.address();
    // Both families keep these two at the same offsets.
    Raw.putShort(
        address + SockaddrIn.SIN_FAMILY, host instanceof Inet6Address ? AF_INET6 : AF_INET);
    Raw.view(address + SockaddrIn.SIN_PORT, Short.BYTES)
        .order(ByteOrder.BIG_ENDIAN)
        .putShort((short) port);
    if (host instanceof Inet6Address scoped) {
      Raw.putBytes(address + SockaddrIn6.SIN6_ADDR, host.getAddress());
      Raw.putInt(address + SockaddrIn6.SIN6_SCOPE_ID, scoped.getScopeId());
    } else {
      Raw.putBytes(address + SockaddrIn.SIN_ADDR, host.getAddress());
    }
    return scratch;
  }

  static InetSocketAddress fromC(long address) {
    int port =
        Short.toUnsignedInt(
            ByteBuffer.wrap(Raw.getBytes(address + SockaddrIn.SIN_PORT, Short.BYTES)).getShort());
    return new InetSocketAddress(
        Raw.getShort(address + SockaddrIn.SIN_FAMILY) == AF_INET6
            ? host(
                Raw.getBytes(address + SockaddrIn6.SIN6_ADDR, 16),
                Raw.getInt(address + SockaddrIn6.SIN6_SCOPE_ID))
            : host(Raw.getBytes(address + SockaddrIn.SIN_ADDR, 4), 0),
        port);
  }

  /** Returns the address for 4 or 16 bytes; an IPv4-mapped one becomes IPv4. */
  static InetAddress host(byte[] bytes, int scope) {
    try {
      return scope == 0
          ? InetAddress.getByAddress(bytes)
          : Inet6Address.getByAddress(null, bytes, scope);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException("not an IP address: length=" + bytes.length, e);
    }
  }
}
