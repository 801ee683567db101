package org.hotverbs.agent.internal.socket;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The lane of a selector or of a connection, from its first move until it closes. */
final class LaneClaim {
  private @Nullable Lane lane;
  private boolean released;

  /** It may wait, and a release does not wait for it. */
  Lane get() {
    synchronized (this) {
      if (lane != null) {
        return lane;
      }
    }
    Lane fresh = Lane.acquire();
    synchronized (this) {
      if (lane != null || released) {
        fresh.release();
      }
      lane = Objects.requireNonNullElse(lane, fresh);
      return lane;
    }
  }

  synchronized void release() {
    if (lane != null && !released) {
      lane.release();
    }
    released = true;
  }
}
