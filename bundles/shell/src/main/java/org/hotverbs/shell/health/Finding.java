package org.hotverbs.shell.health;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that the doctor found.
 *
 * @param device null if it is about the host
 */
public record Finding(Severity severity, @Nullable String device, String problem, String fix) {
  /** Worst first. Only an error stands in RDMA's way. */
  public enum Severity {
    ERROR,
    WARNING,
    /** Worth knowing, and no fault. */
    NOTE;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
