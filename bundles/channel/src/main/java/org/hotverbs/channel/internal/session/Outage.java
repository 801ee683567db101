package org.hotverbs.channel.internal.session;

import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.Task;
import org.jspecify.annotations.Nullable;

/**
 * The time in which a channel has no link, before its first or after a loss: why it has none, and
 * when it gives up. Used under the domain's lock.
 */
final class Outage {
  /** A link that lasted this long was sound, even if nothing crossed it. */
  private static final long SOUND_LINK_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** While others resume by the hundred, a channel is only waiting its turn, and gets more time. */
  private static final int RESUMES_FOR_MORE_TIME = 100;

  private static final long MORE_TIME_NANOS = TimeUnit.SECONDS.toNanos(1);

  /**
   * A client whose connection was cut on the way dials again at once, so a listener waits only this
   * long before it takes a reset for the client's end.
   */
  private static final long RESET_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

  /** The same for any end of a connection through a proxy. */
  private static final long PROXY_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final Connection connection;
  private final DomainServices services;
  private final ChannelOptions options;
  private final Task expiry;

  /** Why the link was lost. */
  private String loss = "";

  /** Why the last attempt to get a link failed. */
  private String obstacle = "the peer did not answer";

  private long deadline;
  private boolean inGrace;
  private long openedAt;
  private long progressAtLoss;
  private long resumesAtLastLook;

  Outage(Connection connection) {
    this.connection = connection;
    services = connection.endpoint.services();
    options = connection.endpoint.options();
    expiry = new Task(services.loop, this::expire);
  }

  void connecting() {
    deadline = Deadlines.after(options.connectTimeout());
    expiry.scheduleAt(deadline);
  }

  /**
   * Notes the loss of an open link.
   *
   * @param sound whether the link is known not to have failed for carrying nothing
   * @param progress a number that has grown if the link carried anything
   */
  void began(String reason, boolean sound, long progress, long now) {
    // Links that open and then carry nothing must not put the deadline off for ever.
    boolean afresh = sound || progress != progressAtLoss || now - openedAt > SOUND_LINK_NANOS;
    progressAtLoss = progress;
    if (afresh) {
      deadline = now + options.silenceTimeout().toNanos();
      loss = reason;
    }
    goesOn(afresh ? "the peer did not come back" : reason);
  }

  /** Notes the loss of a link or a session that had not opened yet. */
  void goesOn(String reason) {
    obstacle = reason;
    resumesAtLastLook = services.resumes;
    expiry.scheduleAt(deadline);
  }

  /** Notes the loss of a link whose place TCP took at once. */
  void avoided(String reason) {
    loss = reason;
  }

  /** At a listener: gives up early unless the client dials again. */
  void expectRedial(boolean direct) {
    long grace = System.nanoTime() + (direct ? RESET_GRACE_NANOS : PROXY_GRACE_NANOS);
    if (grace - deadline < 0) {
      inGrace = true;
      expiry.scheduleAt(grace);
    }
  }

  void sessionFound() {
    inGrace = false;
    obstacle = "no link was set up";
    expiry.scheduleAt(deadline);
  }

  void linkOpened() {
    openedAt = System.nanoTime();
    expiry.cancel();
  }

  void cancel() {
    expiry.cancel();
  }

  String obstacle() {
    return obstacle;
  }

  void setObstacle(String why) {
    obstacle = why;
  }

  /** Returns null if no link was ever lost. */
  @Nullable String lastLoss(boolean lasts) {
    if (loss.isEmpty()) {
      return null;
    }
    return lasts ? loss + "; since then, " + obstacle : loss;
  }

  private void expire() {
    boolean hadLink = connection.wasOpen();
    if (hadLink && services.resumes - resumesAtLastLook >= RESUMES_FOR_MORE_TIME) {
      resumesAtLastLook = services.resumes;
      expiry.scheduleAfter(MORE_TIME_NANOS);
    } else if (inGrace) {
      connection.fail(
          "the peer's process ended, or was cut off: " + loss + ", and it did not dial again");
    } else {
      connection.fail(
          (hadLink ? loss + "; no other way was found" : "it did not work")
              + " within "
              + (hadLink ? options.silenceTimeout() : options.connectTimeout()).toMillis()
              + " ms: "
              + obstacle);
    }
  }
}
