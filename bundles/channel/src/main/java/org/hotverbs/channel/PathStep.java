package org.hotverbs.channel;

/**
 * One step of {@link Endpoint#check}.
 *
 * @param detail what was found; for a failure, the cause and the fix
 */
public record PathStep(Kind kind, boolean passed, String detail) {
  /** The steps in their order. The last two come once for each pair of ports. */
  public enum Kind {
    NAME,
    TCP,
    /** The peer answers as a channel's listener. */
    LISTENER,
    SECRET,
    /** Some port here can be paired with one there. */
    ROUTE,
    SMALL_PACKETS,
    FULL_PACKETS
  }
}
