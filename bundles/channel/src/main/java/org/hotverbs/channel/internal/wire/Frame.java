package org.hotverbs.channel.internal.wire;

import java.util.List;
import java.util.UUID;

/**
 * What crosses the TCP connection beside a queue pair; {@code docs/channel-wire.md} gives the
 * bytes.
 */
@SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
public sealed interface Frame {
  /** The listener speaks first. */
  record Greeting(boolean hasSecret, byte[] nonce) implements Frame {}

  Heartbeat HEARTBEAT = new Heartbeat();

  record Hello(
      UUID channel,
      boolean resumes,
      ConnectionParameters parameters,
      byte[] nonce,
      byte[] proof,
      Extensions extensions)
      implements Frame {}

  /**
   * With {@code everywhere}, the listener also answers at its ports' addresses. The remark says why
   * any of its devices are missing from them.
   */
  record Welcome(
      ConnectionParameters parameters,
      boolean everywhere,
      List<PortAddress> ports,
      byte[] proof,
      Extensions extensions,
      String remark)
      implements Frame {}

  /**
   * The client names a port of the listener's, by its index, and a queue pair of its own. The
   * remark says why it has passed over a NIC.
   */
  record Proposal(int port, int link, byte[] queue, String remark) implements Frame {}

  record Acceptance(int link, byte[] queue) implements Frame {}

  record Heartbeat() implements Frame {}

  /** This link is over, and the channel goes on with another. */
  record Broken(String reason) implements Frame {}

  /** The channel is over. */
  record Failed(String reason) implements Frame {}

  /** The channel was closed, and the other end has all its messages. */
  record Goodbye(long received, long pulled) implements Frame {}

  /** The listener is giving up its TCP port, and the channel can resume through this one. */
  record Moved(int tcpPort) implements Frame {}
}
