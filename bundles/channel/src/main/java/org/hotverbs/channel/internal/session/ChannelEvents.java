package org.hotverbs.channel.internal.session;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Log;
import org.hotverbs.channel.internal.loop.Throttle;

/**
 * Tells the log and the Flight Recorder of the events in the lives of a domain's channels. Used
 * under the domain's lock.
 */
public final class ChannelEvents {
  enum Kind {
    OPENED(Level.DEBUG, "opened"),
    LINK_LOST(Level.INFO, "lost its link"),
    MOVED(Level.DEBUG, "moved"),
    RESUMED(Level.INFO, "resumed"),
    STALLED(Level.WARNING, "is stalled"),
    HELD_BACK(Level.DEBUG, "is held back"),
    FELL_BACK(Level.DEBUG, "passed a NIC over"), // Fallback has a warning of its own.
    FAILED(Level.WARNING, "failed"),
    NOT_CONNECTED(Level.DEBUG, "could not be set up"), // The caller gets an exception.
    CLOSED(Level.DEBUG, "was closed");

    final Level level;
    final String words;

    Kind(Level level, String words) {
      this.level = level;
      this.words = words;
    }
  }

  private static final boolean HAS_RECORDER = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private final DomainLoop loop;
  private final Throttle throttle;

  ChannelEvents(DomainLoop loop) {
    this.loop = loop;
    throttle = new Throttle(loop);
  }

  /** Never throws, since the change that it tells of has begun. */
  void tell(Kind kind, Connection channel, String detail) {

    try {
      log(kind, channel, detail);
      if (HAS_RECORDER && FlightEvents.isOn()) {
        String peer = text(channel.firstPeer);
        String device = channel.device();
        loop.afterUnlock(() -> FlightEvents.record(kind.name(), channel.id, peer, device, detail));
      }
    } catch (OutOfMemoryError untold) {
      // The counters still have it.
    }
  }

  public static String text(InetSocketAddress address) {
    String host =
        address.isUnresolved() ? address.getHostString() : address.getAddress().getHostAddress();
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host)
        + ":"
        + address.getPort();
  }

  private void log(Kind kind, Connection channel, String detail) {
    if (!Log.isOn(kind.level)) {
      return;
    }
    String line =
        "the channel to "
            + text(channel.firstPeer)
            + (channel.device().isEmpty() ? "" : " on " + channel.device())
            + " "
            + kind.words
            + (detail.isEmpty() ? "" : ": " + detail.replaceAll("\\p{Cc}", "?"));
    if (Log.isOn(Level.DEBUG)) {
      loop.log(kind.level, line);
    } else {
      Object host = Objects.requireNonNullElse(channel.firstPeer.getAddress(), "");
      throttle.log(kind.level, List.of(kind, host), line);
    }
  }
}
