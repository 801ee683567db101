package org.hotverbs.driver.soft.engine;

import java.util.function.BooleanSupplier;
import org.hotverbs.driver.soft.roce.Transport;
import org.hotverbs.driver.soft.shm.Attachments;
import org.hotverbs.driver.soft.shm.RingReader;
import org.hotverbs.driver.soft.shm.Signals;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.udp.EcnOption;

/**
 * Receives from both wires. A look at the socket is a system call, and takes longer than a whole
 * message through a ring, so it is made seldom while only rings are in use. Used under the engine's
 * lock.
 */
final class Intake {
  private static final long SOCKET_INTERVAL_NANOS = 100_000;

  /** After a packet by UDP, each step looks at the socket for so long. */
  private static final long UDP_IN_USE_NANOS = 2_000_000;

  /** While threads poll or packets stream, nobody sleeps on the {@code PeerWatch}. */
  private static final long NEWS_INTERVAL_NANOS = 10_000_000;

  private final Transport transport;
  private final Attachments attachments;
  private final Inbox inbox;
  private final RingReader rings;
  private long lookedAt;
  private long newsDueAt = System.nanoTime();
  private boolean socketDue = true;
  private boolean reviewDue;
  private boolean signalled;

  Intake(
      DeviceState state,
      Transport transport,
      Attachments attachments,
      EcnOption ecn,
      BooleanSupplier serving) {
    this.transport = transport;
    this.attachments = attachments;
    inbox = new Inbox(state, transport, ecn, serving, this::onSignal);
    rings = new RingReader(state, transport, serving, attachments::drop);
    transport.heardUpTo(Long.MIN_VALUE);
  }

  /** Returns false if there is no heap for what the first delivery needs. It changes no state. */
  boolean isReady() {
    return inbox.isReady();
  }

  /** Has the next delivery look at the socket, as a thread has been sleeping on it. */
  void expectDatagram() {
    socketDue = true;
  }

  /** Delivers a batch of what has arrived; returns false if nothing had. */
  boolean deliver(long now) {
    boolean any = rings.deliver(now, inbox.emptyAt());
    if (!usesOnlyRings(now) || now - lookedAt > SOCKET_INTERVAL_NANOS) {
      any |= readSocket(now);
    }
    if (!rings.isBehind()) {
      transport.heardUpTo(inbox.emptyAt());
    }
    return any;
  }

  boolean usesOnlyRings(long now) {
    return !socketDue
        && rings.hasRings()
        && !rings.awaitsSocket()
        && now - inbox.packetsAt() >= UDP_IN_USE_NANOS;
  }

  boolean hasRecords() {
    return rings.hasRecords();
  }

  /** As {@link #deliver}, with no look at the socket. */
  void deliverRings(long now) {
    rings.deliver(now, inbox.emptyAt());
  }

  /** Has the socket become readable with the next packet. Returns false if one has come already. */
  boolean prepareToSleep() {
    signalled = false;
    return rings.prepareToSleep();
  }

  /** Says whether a signal was taken that a thread which sleeps on the socket may have missed. */
  boolean tookSignal() {
    return signalled;
  }

  private boolean readSocket(long now) {
    lookedAt = now;
    boolean any = inbox.deliver(now);
    // Signals come alone, so no second look need follow one.
    socketDue = any && inbox.packetsAt() == now;
    if (reviewDue) {
      reviewDue = false;
      attachments.review();
    } else if (now - newsDueAt >= 0) {
      newsDueAt = now + NEWS_INTERVAL_NANOS;
      attachments.reviewNews();
    }
    return any;
  }

  private void onSignal(int signal) {
    signalled = true;
    reviewDue |= signal == Signals.REVIEW;
  }
}
