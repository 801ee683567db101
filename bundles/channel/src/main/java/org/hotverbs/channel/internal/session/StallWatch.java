package org.hotverbs.channel.internal.session;

import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Stall;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.protocol.SendStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells why a channel stands still. An open one is looked at with each heartbeat, so that its
 * messages pay nothing for this. Used under the domain's lock.
 */
final class StallWatch {
  private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(2);

  private @Nullable Stall suspected;
  private long since;
  private long sendMark;
  private long receiveMark;
  private boolean told;

  /** Returns null until the suspicion has lasted. */
  @Nullable Stall stall(long now) {
    return now - since >= STALL_NANOS ? suspected : null;
  }

  /** Returns the time at which the present suspicion becomes a stall. */
  long confirmedAt() {
    return since + STALL_NANOS;
  }

  long stalledNanos(long now) {
    return stall(now) == null ? 0 : now - since;
  }

  /** Returns a stall the first time that it is asked during it. */
  @Nullable Stall untold(long now) {
    Stall stall = told ? null : stall(now);
    told |= stall != null;
    return stall;
  }

  void linkLost(long now) {
    suspect(Stall.NO_LINK, now);
  }

  /** Notes that the session works, and that a link did not. */
  void linkCarriedNothing() {
    if (suspected == Stall.NO_LINK) {
      suspected = Stall.PACKETS_LOST;
      told = false; // The log may have given the vaguer cause already.
    }
  }

  void linkOpened() {
    suspected = null;
    told = false;
  }

  void look(Connection open, long silentNanos, long now) {
    ChannelProtocol protocol = open.protocol;
    SendStream sends = protocol.sends;
    boolean sent = sends.movement() != sendMark;
    boolean taken = protocol.receives.messageBytes() != receiveMark;
    sendMark = sends.movement();
    receiveMark = protocol.receives.messageBytes();
    Stall cause = null;
    if (silentNanos > 0) {
      cause = Stall.PEER_SILENT;
    } else if (!sent && open.sendLease.isWaiting()) {
      cause = Stall.NO_MEMORY;
    } else if (!sent && sends.unsentBytes() > 0 && !protocol.isPeerPaused()) {
      cause = open.isOnTcp() ? Stall.TCP_BLOCKED : Stall.DEVICE_STOPPED;
    } else if (!sent && (sends.waitsForReader() || protocol.isPeerPaused())) {
      cause = Stall.PEER_NOT_READING;
    } else if (!taken && protocol.receives.isNearlyFull()) {
      cause = Stall.NOT_READING;
    }
    if (cause != suspected) {
      suspect(cause, now);
    }
  }

  private void suspect(@Nullable Stall cause, long now) {
    suspected = cause;
    since = now;
    told = false;
  }
}
