package org.hotverbs.driver.soft.udp;

import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.GidAddress;

/**
 * A bound socket.
 *
 * @param bufferBytes what the kernel lets wait in it, overhead included
 * @param segments whether the kernel can split batches of packets
 */
public record UdpSocket(int descriptor, int port, int bufferBytes, boolean segments) {
  /** What packets leave with unless they say otherwise; it is also a connection's default. */
  public static final int HOP_LIMIT = 64;

  public static final int IP_TTL = 2;

  private static final int IPV6_UNICAST_HOPS = 16;
  private static final int SOCK_DGRAM = 2;
  private static final int SO_SNDBUF = 7;
  private static final int SO_RCVBUF = 8;
  private static final int IP_MTU_DISCOVER = 10;
  private static final int IPV6_MTU_DISCOVER = 23;
  private static final int PMTUDISC_DO = 2;
  private static final int UDP_NO_CHECK6_RX = 102;
  private static final int EADDRINUSE = 98;
  private static final int EADDRNOTAVAIL = 99;

  /**
   * Opens a socket that the holdings own. The kernel may grant a smaller buffer than is asked for.
   */
  public static UdpSocket open(Holdings holdings, Binding binding, int wantedBufferBytes) {
    GidAddress gid = GidAddress.of(binding.address());
    Endpoint local = new Endpoint().set(gid.prefix(), gid.interfaceId(), binding.port());
    int socket =
        holdings.holdDescriptor(
            Errno.check(
                "socket",
                Libc.SOCKET.system(local.family(), SOCK_DGRAM | Libc.NONBLOCK_AND_CLOEXEC, 0)));
    // The device works without any of these, and sandboxes refuse some, so their results are
    // ignored.
    // Never fragmenting also makes the IPv4 identification, which a NIC's CRC covers, predictable.
    if (local.isIpv4()) {
      set(socket, Libc.SOL_IP, IP_MTU_DISCOVER, PMTUDISC_DO);
      set(socket, Libc.SOL_IP, IP_TTL, HOP_LIMIT);
    } else {
      set(socket, Libc.SOL_IPV6, IPV6_MTU_DISCOVER, PMTUDISC_DO);
      set(socket, Libc.SOL_IPV6, IPV6_UNICAST_HOPS, HOP_LIMIT);
    }
    set(socket, Libc.SOL_SOCKET, SO_RCVBUF, wantedBufferBytes);
    set(socket, Libc.SOL_SOCKET, SO_SNDBUF, wantedBufferBytes);
    set(socket, Libc.SOL_UDP, Libc.UDP_GRO, 1);
    set(socket, Libc.SOL_UDP, UDP_NO_CHECK6_RX, 1); // RoCE peers send no UDP checksum.
    boolean segments = set(socket, Libc.SOL_UDP, Libc.UDP_SEGMENT, 0) == 0;
    try (Scratch value = new Scratch(Endpoint.SOCKADDR_BYTES);
        Scratch length = new Scratch(Integer.BYTES)) {
      local.writeTo(value.address(), binding.scope());
      int result = Libc.BIND.system(socket, value.address(), Endpoint.SOCKADDR_BYTES);
      if (result < 0) {
        throw new RdmaException(
            RdmaException.Kind.UNAVAILABLE,
            "cannot listen on address="
                + binding.address().getHostAddress()
                + " udp_port="
                + binding.port()
                + ": "
                + Errno.describe(result)
                + "; "
                + advice(-result));
      }
      Raw.putInt(length.address(), Endpoint.SOCKADDR_BYTES);
      Errno.check(
          "getsockname", Libc.GETSOCKNAME.system(socket, value.address(), length.address()));
      int port = local.readFrom(value.address()).port();
      Errno.check(
          "getsockopt(SO_RCVBUF)",
          Libc.GETSOCKOPT.system(
              socket, Libc.SOL_SOCKET, SO_RCVBUF, value.address(), length.address(), 0));
      return new UdpSocket(socket, port, Raw.getInt(value.address()), segments);
    }
  }

  private static String advice(int errno) {
    return switch (errno) {
      case EADDRINUSE ->
          "choose another port, or 0 for a free one (the kernel's rdma_rxe holds 4791 while it is loaded)";
      case EADDRNOTAVAIL -> "choose an address that `ip address` lists";
      case Errno.EACCES -> "choose a port from 1024 up";
      case Errno.EINVAL -> "a link-local address needs its interface, as in fe80::1%eth0";
      default -> "check the address and the port";
    };
  }

  private static int set(int socket, int level, int option, int value) {
    try (Scratch word = new Scratch(Integer.BYTES)) {
      Raw.putInt(word.address(), value);
      return Libc.SETSOCKOPT.system(socket, level, option, word.address(), Integer.BYTES, 0);
    }
  }
}
