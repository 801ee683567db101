package org.hotverbs.tools.bench;

import java.time.Duration;
import java.util.Locale;

/**
 * Which messages to measure.
 *
 * @param socket whether a TCP socket carries them, as the baseline for a channel
 * @param tcp whether a channel stays on TCP, rather than run on a device
 * @param encrypted whether a channel has a secret
 * @param pause how long a client rests after each round trip
 */
public record MessagePlan(
    boolean socket,
    boolean tcp,
    boolean encrypted,
    Style style,
    Plan.Measure measure,
    int size,
    Duration pause) {
  /** Returns what both ends must agree on, as the command line spells it. */
  String agreement() {
    return ((socket ? "socket " : "channel ")
            + measure
            + " -s "
            + size
            + " --style "
            + style
            + (tcp ? " --tcp" : "")
            + (encrypted ? " --encrypt" : ""))
        .toLowerCase(Locale.ROOT);
  }
}
