package org.hotverbs.spark.internal;

import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Stall;

/**
 * Notices that a channel stays on TCP, where Spark's own transport does as well with fewer copies.
 */
final class TcpWatch {
  static final String REASON =
      "neither an RDMA NIC at both ends nor shared memory reaches the other executor, so a channel would only run on TCP; set spark.hotverbs.udp=true to use one all the same";

  /** A channel is on TCP for a moment whenever it changes its device. */
  private static final int LOOKS = 5;

  private int looksOnTcp;

  static boolean isOnTcp(ChannelStatus channel) {
    return channel.tcpCause() != null;
  }

  /** Takes one tick's look. */
  boolean staysOnTcp(ChannelStatus channel) {
    // A peer that is paused cannot set a link up.
    looksOnTcp = isOnTcp(channel) && channel.stall() != Stall.PEER_SILENT ? looksOnTcp + 1 : 0;
    return looksOnTcp >= LOOKS;
  }
}
