package org.hotverbs.tools.soak;

import org.jspecify.annotations.Nullable;

/** What the traffic thread has found. Others read it after that thread has ended. */
final class Tally {
  long completed;
  long lost;
  long duplicated;
  long reordered;
  long corrupt;
  @Nullable String error;

  void fail(String cause) {
    if (error == null) {
      error = cause;
    }
  }
}
