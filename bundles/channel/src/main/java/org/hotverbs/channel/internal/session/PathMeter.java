package org.hotverbs.channel.internal.session;

import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;

/**
 * Measures a session's round trip and rates, and lets its channel fill the path. Used under the
 * domain's lock.
 */
final class PathMeter {
  /** Shorter spans would see single bursts. */
  private static final long MIN_SPAN_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** A path this short needs no larger window, and so no better measurement. */
  private static final long SHORT_NANOS = TimeUnit.MICROSECONDS.toNanos(150);

  private static final long UNKNOWN = Long.MAX_VALUE;

  private final FrameSocket socket;
  private final ChannelProtocol protocol;
  private final int mostCredit;
  private final PathWindow out;
  private final PathWindow in;

  /** The least that was seen, since queues and a cold JVM only add to it. */
  private long roundTrip = UNKNOWN;

  private boolean pinging;
  private long pingedAt;
  private long lookedAt;

  /**
   * With a {@code mostCredit} of 0, the credit stays as it is. The caller flushes the socket, also
   * after a look.
   */
  PathMeter(FrameSocket socket, ChannelProtocol protocol, int mostCredit, long now) {
    this.socket = socket;
    this.protocol = protocol;
    this.mostCredit = mostCredit;
    out = new PathWindow(protocol.sends.pulledBytes(), now);
    in = new PathWindow(bytesIn(), now);
    lookedAt = now;
    protocol.fitTo(0, 0);
    ping(now);
  }

  void ponged(long now) {
    if (!pinging) {
      throw new Violation("an answer to no ping");
    }
    pinging = false;
    roundTrip = Math.min(roundTrip, now - pingedAt);
  }

  /** Called now and then while messages travel on TCP. */
  void look(long now) {
    if (roundTrip == UNKNOWN || now - lookedAt < Math.max(MIN_SPAN_NANOS, roundTrip)) {
      return;
    }
    lookedAt = now;
    boolean grown = out.look(protocol.sends.pulledBytes(), roundTrip, now);
    if (in.look(bytesIn(), roundTrip, now) || grown) {
      protocol.fitTo(out.bytes(), in.bytes());
      protocol.receives.widen(Math.min(mostCredit, in.bytes()));
    }
    if (!pinging && roundTrip > SHORT_NANOS) {
      ping(now);
    }
  }

  private long bytesIn() {
    return protocol.receives.messageBytes() + protocol.reads.bytesRead();
  }

  private void ping(long now) {
    socket.add(new Frame.Ping());
    pinging = true;
    pingedAt = now;
  }
}
