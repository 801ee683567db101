package org.hotverbs.driver.soft.state;

import static org.hotverbs.driver.soft.state.Words.load;

import org.hotverbs.ffi.Raw;

/**
 * An IP address, in the form of a GID, and a UDP port. Mutable, so that packets allocate nothing.
 */
public final class Endpoint {
  public static final int ROCE_PORT = 4791;
  private static final long IPV4_MAPPED = 0xffffL << 32;

  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  // struct sockaddr_in and struct sockaddr_in6.
  private static final int FAMILY = 0;
  private static final int PORT = 2;
  private static final int IPV4_ADDRESS = 4;
  private static final int IPV6_FLOW = 4;
  private static final int IPV6_ADDRESS = 8;
  private static final int IPV6_SCOPE = 24;
  public static final int SOCKADDR_BYTES = 28;

  private long prefix;
  private long interfaceId;
  private int port;

  public Endpoint set(long newPrefix, long newInterfaceId, int newPort) {
    prefix = newPrefix;
    interfaceId = newInterfaceId;
    port = newPort;
    return this;
  }

  public Endpoint setToDevice(DeviceState state) {
    return set(
        load(state.root(), Root.GID_PREFIX),
        load(state.root(), Root.GID_INTERFACE),
        state.udpPort());
  }

  public Endpoint setToPeer(long qp) {
    return set(load(qp, Qp.PEER_PREFIX), load(qp, Qp.PEER_INTERFACE), (int) load(qp, Qp.PEER_PORT));
  }

  public long prefix() {
    return prefix;
  }

  public long interfaceId() {
    return interfaceId;
  }

  public int port() {
    return port;
  }

  public boolean isIpv4() {
    return prefix == 0 && (interfaceId & -(1L << 32)) == IPV4_MAPPED;
  }

  public int family() {
    return isIpv4() ? AF_INET : AF_INET6;
  }

  public boolean sameAs(Endpoint other) {
    return prefix == other.prefix && interfaceId == other.interfaceId && port == other.port;
  }

  public boolean isPeerOf(long qp) {
    long sourcePort = load(qp, Qp.PEER_SOURCE_PORT);
    return prefix == load(qp, Qp.PEER_PREFIX)
        && interfaceId == load(qp, Qp.PEER_INTERFACE)
        && (sourcePort == 0 || sourcePort == port);
  }

  public Endpoint readFrom(long sockaddr) {
    int newPort = Character.reverseBytes((char) Raw.getShort(sockaddr + PORT));
    if (Raw.getShort(sockaddr + FAMILY) == AF_INET) {
      return set(
          0,
          IPV4_MAPPED
              | Integer.toUnsignedLong(Integer.reverseBytes(Raw.getInt(sockaddr + IPV4_ADDRESS))),
          newPort);
    }
    return set(
        Long.reverseBytes(Raw.getLong(sockaddr + IPV6_ADDRESS)),
        Long.reverseBytes(Raw.getLong(sockaddr + IPV6_ADDRESS + 8)),
        newPort);
  }

  public void writeTo(long sockaddr, int scope) {
    Raw.putShort(sockaddr + FAMILY, family());
    Raw.putShort(sockaddr + PORT, Character.reverseBytes((char) port));
    if (isIpv4()) {
      Raw.putInt(sockaddr + IPV4_ADDRESS, Integer.reverseBytes((int) interfaceId));
    } else {
      Raw.putInt(sockaddr + IPV6_FLOW, 0);
      Raw.putLong(sockaddr + IPV6_ADDRESS, Long.reverseBytes(prefix));
      Raw.putLong(sockaddr + IPV6_ADDRESS + 8, Long.reverseBytes(interfaceId));
      Raw.putInt(sockaddr + IPV6_SCOPE, scope);
    }
  }
}
