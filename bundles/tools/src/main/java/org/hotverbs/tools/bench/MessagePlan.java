package org.hotverbs.tools.bench;

import java.util.Locale;

/**
 * Which messages to measure.
 *
 * @param socket whether a TCP socket carries them, as the baseline for a channel
 */
public record MessagePlan(boolean socket, Style style, Plan.Measure measure, int size) {
  /** Returns what both ends must agree on, as the command line spells it. */
  String agreement() {
    return ((socket ? "socket " : "channel ") + measure + " -s " + size + " --style " + style)
        .toLowerCase(Locale.ROOT);
  }
}
