package org.hotverbs.channel;

/**
 * One step of {@link Endpoint#check}.
 *
 * @param detail what was found; for a failure, the cause and the fix
 */
public record PathStep(Kind kind, boolean passed, String detail) {
  /**
   * The steps. The two kinds of packets come once for each pair of ports, before the last {@link
   * #ROUTE}.
   */
  public enum Kind {
    NAME,
    TCP,
    /** The peer answers as a channel's listener. */
    LISTENER,
    SECRET,
    /** Where a channel would run, or why a pair of ports cannot be tried. */
    ROUTE,
    SMALL_PACKETS,
    FULL_PACKETS
  }
}
