package org.hotverbs.ibverbs;

import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;

/**
 * What two ends agree on for a connection, worked out from their addresses alone.
 *
 * @param global whether packets carry GIDs, as on RoCE and between InfiniBand subnets
 * @param readDepth how many reads and atomics this end may have under way
 */
record Route(boolean global, int mtu, int readDepth) {
  private static final int ROCE_UDP_PORT = 4791;
  // What irdma reports on Ethernet, and a peer in C passes on.
  private static final int PLACEHOLDER_LID = 1;
  private static final int FIRST_MULTICAST_LID = 0xc000;
  private static final GidAddress NO_GID = new GidAddress(0, 0);

  /**
   * Plans a connection.
   *
   * @throws IllegalArgumentException if this port cannot reach such a peer
   */
  static Route between(
      Port port,
      VerbsEndpoint own,
      VerbsEndpoint peer,
      ConnectOptions options,
      int maxReadDepth,
      Quirks quirks) {
    if (port.ethernet()) {
      requireRoce(own, peer);
    } else if (peer.lid() == 0 || peer.lid() >= FIRST_MULTICAST_LID) {
      throw new IllegalArgumentException(
          "an InfiniBand port needs a peer with a unicast LID; it is a RoCE device, or no subnet manager is running: lid="
              + peer.lid());
    }
    boolean otherSubnet = !peer.gid().equals(NO_GID) && peer.gid().prefix() != own.gid().prefix();
    // The peer sees only the MTU in our address, so that counts even if the port's has grown since.
    int mtu = options.mtu().orElse(Math.min(own.mtu(), peer.mtu()));
    if (mtu > port.mtu()) {
      throw new IllegalArgumentException(
          "the port cannot carry such packets: mtu="
              + mtu
              + " portMtu="
              + port.mtu()
              + "; use less on both ends, or "
              + quirks.howToRaiseMtu(mtu));
    }
    if (mtu > peer.mtu()) {
      throw new IllegalArgumentException(
          "the peer cannot take such packets: mtu=" + mtu + " peerMtu=" + peer.mtu());
    }
    // At least 1, so that a peer that serves no reads refuses them instead of their never starting.
    int reads =
        Math.min(
            options.readDepth().orElse(maxReadDepth),
            Math.min(maxReadDepth, Math.max(1, peer.readDepth())));
    // Devices round up to a power of two, which could be more than the peer serves.
    return new Route(
        port.ethernet() || port.needsGlobalRoute() || otherSubnet,
        mtu,
        Integer.highestOneBit(reads));
  }

  private static void requireRoce(VerbsEndpoint own, VerbsEndpoint peer) {
    if (peer.gid().equals(NO_GID)) {
      throw new IllegalArgumentException(
          "a RoCE peer needs a GID; give ibv_rc_pingpong and its like an index with -g: gid="
              + peer.gid());
    }
    if (peer.lid() > PLACEHOLDER_LID && peer.lid() != ROCE_UDP_PORT) {
      throw new IllegalArgumentException(
          "a RoCE port reaches neither an InfiniBand peer nor a software device on a UDP port other than 4791: lid="
              + peer.lid());
    }
    if (peer.gid().isIpv4() != own.gid().isIpv4()) {
      throw new IllegalArgumentException(
          "one end has an IPv4 address and the other has not; open both contexts on addresses of one family: source="
              + own.gid()
              + " peer="
              + peer.gid());
    }
  }
}
