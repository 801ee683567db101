package org.hotverbs.spark.internal;

import org.hotverbs.channel.ChannelStatus;

/** Notices that a channel runs on the software device over UDP, which is slower than TCP. */
final class UdpWatch {
  static final String REASON =
      "neither an RDMA NIC at both ends nor shared memory reaches the other executor, and the software device is slower than TCP; set spark.hotverbs.udp=true to use it all the same";

  /** Shared memory gives way to UDP for a moment, as when a channel opens or a ring is full. */
  private static final int LOOKS = 3;

  private int looksOnUdp;

  static boolean isOnUdp(ChannelStatus channel) {
    return "udp".equals(channel.wire());
  }

  /** Takes one tick's look. */
  boolean staysOnUdp(ChannelStatus channel) {
    looksOnUdp = isOnUdp(channel) ? looksOnUdp + 1 : 0;
    return looksOnUdp >= LOOKS;
  }
}
