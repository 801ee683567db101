package org.hotverbs.channel.internal.connect;

import java.net.InetSocketAddress;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.loop.Throttle;
import org.jspecify.annotations.Nullable;

/** Whether one end of a channel has passed a NIC over. It logs and counts when that begins. */
public final class Fallback {
  private final Throttle warnings;
  private volatile @Nullable String cause;
  private @Nullable String agreedCause;
  private boolean onNic;

  Fallback(Throttle warnings) {
    this.warnings = warnings;
  }

  /** Needs no lock. */
  public @Nullable String cause() {
    return cause;
  }

  void agreed(@Nullable String causeInHandshake) {
    agreedCause = causeInHandshake;
  }

  /**
   * Returns whether a fallback begins. A NIC that was removed is in no handshake, so the loss of
   * the last link stands in for it.
   */
  boolean opened(DeviceLink link, InetSocketAddress peer, String loss) {
    String before = cause;
    String now = agreedCause != null ? agreedCause : onNic ? loss : before;
    onNic = !link.isSoftware();
    cause = onNic ? null : now;
    if (before == null && cause != null) {
      Totals.FALLBACKS.increment();
      warnings.warn(
          peer.getAddress(),
          "a channel to "
              + peer.getAddress().getHostAddress()
              + " runs on the software device "
              + link.device()
              + " and not on a NIC: "
              + now);
    }
    return before == null && cause != null;
  }
}
