package org.hotverbs.channel.internal.api;

import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.rdma.RdmaException;

/**
 * Cuts a stream's writes into messages. Small ones pin no memory, and a peer that reads none holds
 * nothing that others need. Large ones are copied less often, which triples the rate through shared
 * memory. So a stream uses those there and on TCP, while it can have their memory without waiting.
 */
final class StreamPieces {
  private static final int LARGE = 64 << 10;

  /** A peer that gives less credit than the default wants writers to stop early. */
  private static final int MIN_CREDIT = 4 * LARGE;

  /** Bounds the direct memory of a domain's streams, which compete for it with Netty's buffers. */
  private static final int MAX_STAGING_CHANNELS = 16;

  private final Connection connection;
  private boolean memoryRefused;

  StreamPieces(Connection connection) {
    this.connection = connection;
  }

  /** Returns the length of the next message, when so many bytes are left. Needs the lock. */
  int next(long left) {
    int most = (int) Math.min(left, connection.peerMaxMessageBytes());
    return Math.min(most, most >= LARGE / 2 && hasStaging() ? LARGE : Channel.MAX_EAGER_BYTES);
  }

  private boolean hasStaging() {
    try {
      return !memoryRefused
          && (connection.isOnTcp() || connection.isInSoftwareOnOneHost())
          && connection.protocol.sends.credit() >= MIN_CREDIT
          && connection.sendLease.isUncontested(MAX_STAGING_CHANNELS, 8 * LARGE)
          && connection.protocol.sends.prepareStaging(LARGE);
    } catch (RdmaException | OutOfMemoryError loggedByTheLease) {
      memoryRefused = true;
      return false;
    }
  }
}
