package org.hotverbs.channel;

/**
 * The kind of reason for which a channel runs on TCP. The order is that of the wire, and later
 * releases may add kinds.
 */
public enum TcpCause {
  /** It has not been busy enough to gain from a move. */
  QUIET,
  /** A better link is being looked for. */
  MOVING,
  /** An end has {@code hotverbs.upgrade=never}. */
  SETTING,
  /** RDMA would go around a proxy, address translation or a tunnel. */
  PROXY,
  /** The two ends have no devices that could reach each other. */
  NO_ROUTE,
  /** They have, and those do not work, or have yet to stay well for the return delay. */
  FAULT,
  /** The peer of a socket is not Hotverbs. */
  PLAIN_PEER
}
