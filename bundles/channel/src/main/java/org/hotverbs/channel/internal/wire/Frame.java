package org.hotverbs.channel.internal.wire;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;

/**
 * What a session carries beside packets; {@code docs/internals/channel-wire.md} gives the bytes.
 */
@SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
public sealed interface Frame {
  Heartbeat HEARTBEAT = new Heartbeat();

  /** Why a client has dialled. The order is that of the wire. */
  enum Purpose {
    OPEN,
    RESUME,
    /** It only tries the way, and opens no channel. */
    CHECK
  }

  /** The listener's first frame. */
  record Greeting(boolean hasSecret, byte[] nonce, int version, boolean encrypts)
      implements Frame {}

  /** The addresses are those of the TCP connection, as the client sees them. */
  record Hello(
      UUID channel,
      Purpose purpose,
      Introduction client,
      InetSocketAddress from,
      InetSocketAddress to,
      byte[] nonce,
      byte[] proof)
      implements Frame {}

  /** A session is {@code direct} if both ends see the same addresses. */
  record Welcome(Introduction listener, boolean direct, byte[] proof) implements Frame {}

  /** The client asks for the listener's {@link Ports}, now and whenever they change. */
  record Inquiry() implements Frame {}

  /**
   * With {@code everywhere}, the listener also takes TCP at its ports' addresses. If its end of the
   * session is {@code tunnelled}, it offers none. The remark says why any of its devices are
   * missing from them.
   */
  record Ports(boolean everywhere, boolean tunnelled, List<PortAddress> ports, String remark)
      implements Frame {}

  /**
   * The client has a queue pair on one of its ports, and asks for one on a port of the listener's.
   */
  record Offer(int epoch, PortAddress from, PortAddress to, QueueEnd end) implements Frame {}

  record Accept(int epoch, QueueEnd end) implements Frame {}

  /** The link that was offered will not be used. */
  record Decline(int epoch, String reason) implements Frame {}

  /** From here on, its sender uses the link of this epoch. The reason is why it left the last. */
  record Use(int epoch, String reason) implements Frame {}

  /** The client says what stands in the way of a better link, so nobody should wait for one. */
  record Verdict(Reason reason) implements Frame {}

  record Heartbeat() implements Frame {}

  /** Measures the round trip. */
  record Ping() implements Frame {}

  record Pong() implements Frame {}

  /** The channel is over. */
  record Failed(String reason) implements Frame {}

  /** The channel was closed, and the other end has all its messages. */
  record Goodbye(long received, long pulled) implements Frame {}
}
