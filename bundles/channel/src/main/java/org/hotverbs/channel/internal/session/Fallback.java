package org.hotverbs.channel.internal.session;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Whether one end of a channel has passed a NIC over. It logs and counts when that begins. */
public final class Fallback {
  private volatile @Nullable String cause;

  Fallback() {}

  /** Needs no lock. */
  public @Nullable String cause() {
    return cause;
  }

  void end() {
    cause = null;
  }

  /**
   * Takes the outcome of a search: why the channel is on no NIC, or null if none could be expected.
   */
  void settled(Connection channel, String device, @Nullable String why) {
    boolean begins = cause == null && why != null;
    cause = why;
    if (begins) {
      InetAddress host = channel.peer().getAddress();
      DomainServices services = channel.endpoint.services();
      Totals.FALLBACKS.increment();
      services.fallbackWarnings.warn(
          host,
          "a channel to "
              + host.getHostAddress()
              + " runs on "
              + device
              + " and not on a NIC: "
              + why);
      services.events.tell(ChannelEvents.Kind.FELL_BACK, channel, String.valueOf(why));
    }
  }
}
