package org.hotverbs.channel.internal.wire;

/**
 * What an end says of itself in a Hello or a Welcome.
 *
 * @param bypass whether it lets RDMA go around what its TCP connection passes
 * @param process a random number that all channels of its process share
 * @param heartbeatToken sessions that have the same two tokens share their heartbeats
 */
public record Introduction(
    ConnectionParameters limits, Wish wish, boolean bypass, long process, long heartbeatToken) {
  /** How much an end wants to leave TCP. The order is that of the wire. */
  public enum Wish {
    NEVER,
    AUTO,
    ALWAYS,
    /** No message may travel on TCP. */
    DEMAND;

    /** The keener end decides, except that only a demand overrules a refusal. */
    public Wish with(Wish other) {
      Wish keener = compareTo(other) > 0 ? this : other;
      return keener != DEMAND && (this == NEVER || other == NEVER) ? NEVER : keener;
    }
  }
}
