package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.link.QueuePairLink;
import org.hotverbs.channel.internal.link.TcpLink;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.protocol.InBandAccess;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Introduction;
import org.hotverbs.channel.internal.wire.Reason;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * One TCP connection of a channel, and the link that carries the packets while it lasts: the
 * connection itself, or a queue pair. Used under the domain's lock.
 */
final class Session
    implements FrameSocket.Reader, TcpLink.Events, QueuePairLink.Events, Upgrader.LinkUser {
  /** So much traffic within a second pays for a move: a few dozen packets, or 256 KiB. */
  private static final int BUSY_TRAFFIC = 32;

  private static final long BUSY_NANOS = TimeUnit.SECONDS.toNanos(1);

  /**
   * A queue pair that finishes nothing for so long is left, which frees its buffers for others. It
   * is longer than a swap's pause.
   */
  private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** A link that only waits for its turn behind others to the same peer gets this long. */
  private static final long STARVED_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** A move that goes unanswered for so long may have lost its TCP path with its NIC. */
  private static final long ANSWER_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  final Terms terms;
  final FrameSocket socket;
  private final Connection connection;
  private final ChannelProtocol protocol;
  private final TcpLink tcp;
  private final Upgrader upgrader;
  private final PathMeter meter;
  private final Heartbeats.Group group;
  private final LinkedQueue.Node<Session> inGroup = new LinkedQueue.Node<>(this);

  /** Ends the client's wait: for its first link, or for the answer to a move. */
  private final Task patience;

  private @Nullable QueuePairLink queuePair;
  private boolean onTcp;
  private boolean moveUnanswered;

  private long trafficMark;
  private long trafficTime;
  private long peerProgressMark;
  private long progressMark;
  private long progressTime;

  Session(Connection connection, Terms terms) {
    this.connection = connection;
    this.terms = terms;
    socket = terms.socket();
    protocol = connection.protocol;
    DomainServices services = connection.endpoint.services();
    trafficTime = System.nanoTime();
    tcp = new TcpLink(services.sockets, socket, this);
    upgrader = new Upgrader(connection.endpoint, terms, this);
    patience = new Task(services.loop, this::losePatience);
    meter =
        new PathMeter(
            socket,
            protocol,
            connection.endpoint.options().creditGrows() ? connection.receiveLease.mostBytes() : 0,
            trafficTime);
    group =
        services.heartbeats.join(
            inGroup, terms.heartbeatKey(), terms.own().limits(), terms.peer().limits());
    socket.passTo(this);
  }

  void start() {
    changed();
    if (!terms.waitsForRdma()) {
      attachTcp();
    } else if (terms.isClient() && !terms.demandsRdma()) {
      patience.scheduleAfter(connection.endpoint.options().connectTimeout().toNanos() / 2);
    }
    if (terms.isClient() && terms.wish().compareTo(Introduction.Wish.ALWAYS) >= 0) {
      upgrader.start();
    }
  }

  @Nullable QueuePairLink queuePair() {
    return queuePair;
  }

  boolean isOnTcp() {
    return onTcp;
  }

  /** Returns why it is on TCP, or has no link. */
  Reason reason() {
    return upgrader.reason();
  }

  /** Returns whether the peer may be out of this connection's reach. */
  boolean isInDoubt() {
    return group.isHalfWayToItsLimit() || (moveUnanswered && !upgrader.upgrade.isAgreed());
  }

  void loseQueuePair(String reason) {
    upgrader.upgrade.lose(reason);
  }

  /** Writes what a step has gathered, and sees what the traffic calls for. */
  void afterStep() {
    if (onTcp && tcp.traffic() - trafficMark >= BUSY_TRAFFIC) {
      long now = System.nanoTime();
      boolean busy =
          now - trafficTime <= BUSY_NANOS * ((tcp.traffic() - trafficMark) / BUSY_TRAFFIC);
      trafficMark = tcp.traffic();
      trafficTime = now;
      meter.look(now);
      if (busy && terms.isClient() && terms.wish() == Introduction.Wish.AUTO) {
        upgrader.start();
      }
    }
    socket.flush();
  }

  /** Called with each heartbeat. */
  void look(long silentNanos, long now) {
    long progress = queuePair == null || terms.demandsRdma() ? -1 : queuePair.progress();
    if (progress < 0 || progress != progressMark) {
      progressMark = progress;
      progressTime = now;
    } else if (now - progressTime >= STUCK_NANOS
        && queuePair != null
        && queuePair.progressWithPeer() == peerProgressMark) {
      loseQueuePair(queuePair.device() + " has finished nothing for a second");
    } else if (now - progressTime >= STARVED_NANOS && queuePair != null) {
      loseQueuePair(
          queuePair.device()
              + " serves other channels, and has long finished nothing for this one");
    }
    peerProgressMark = queuePair == null ? 0 : queuePair.progressWithPeer();
    connection.lookForStall(silentNanos, now);
    if (isInDoubt()) {
      connection.doubtSession();
    }
  }

  void beat() {
    if (!socket.isFull()) {
      socket.send(Frame.HEARTBEAT);
    }
  }

  void peerFellSilent(long nanos) {
    connection.fail(
        "the peer fell silent for "
            + TimeUnit.NANOSECONDS.toMillis(nanos)
            + " ms; if it pauses for so long, raise silenceTimeout");
  }

  /** Lets go of the link. The caller closes the socket. */
  void close() {

    detach();
    upgrader.close();
    patience.cancel();
    group.leave(inGroup);
  }

  @Override
  public void received(Frame frame) {
    if (frame instanceof Frame.Failed failed) {
      connection.end(Channel.State.FAILED, "the peer gave up: " + failed.reason(), null);
    } else if (frame instanceof Frame.Goodbye goodbye) {
      protocol.sends.acknowledge(goodbye.received(), goodbye.pulled());
      connection.end(Channel.State.ENDED, null, null);
    } else if (frame instanceof Frame.Ping) {
      socket.add(new Frame.Pong());
      changed();
    } else if (frame instanceof Frame.Pong) {
      meter.ponged(System.nanoTime());
    } else if (!(frame instanceof Frame.Heartbeat)) {
      upgrader.received(frame);
    }
  }

  @Override
  public void broke(IOException cause) {
    connection.sessionBroke(cause, group.hasMissedBeats());
  }

  @Override
  public void violated(Violation cause) {
    connection.fail(cause.getMessage());
  }

  @Override
  public @Nullable InBandAccess current() {
    return onTcp && upgrader.upgrade.takesTcpPackets() ? protocol.inBand() : null;
  }

  @Override
  public void packetArrived(ByteBuffer packet, int at, int length) {
    group.heard = true;
    connection.packetArrived(packet, at, length);
  }

  @Override
  public void answerArrived(int length) {
    try {
      protocol.answerArrived(length);
    } catch (Violation e) {
      connection.failSoon(e.getMessage());
    }
  }

  @Override
  public void answerLeft() {
    protocol.answerLeft();
  }

  @Override
  public void heard() {
    group.heard = true;
  }

  @Override
  public void changed() {
    connection.changed();
  }

  @Override
  public boolean isPeerSilent() {
    return group.isSilent();
  }

  @Override
  public void use(QueuePairLink link) {
    detach();
    patience.cancel();
    queuePair = link;
    progressMark = -1;
    link.setOwner(this);
    protocol.attach(link, link.bulk(), terms.peer().limits().creditBytes());
    connection.movedTo(link.device(), !link.isSoftware());
  }

  @Override
  public void useTcp(String reason) {
    boolean lost = queuePair != null;
    detach();
    moveUnanswered = false;
    if (terms.isClient()) {
      patience.scheduleAfter(ANSWER_NANOS);
    }
    if (lost) {
      connection.linkLost(reason);
    }
    if (!terms.demandsRdma()) {
      attachTcp();
    }
  }

  @Override
  public void attemptFailed(Candidate link, String finding) {
    if (queuePair == null && !onTcp) {
      connection.attemptFailed(finding, link.wasTried());
    }
  }

  @Override
  public void settled(Reason reason, boolean passesNicOver) {
    if (queuePair == null && terms.demandsRdma()) {
      connection.foundNoLink(reason.text());
      return;
    } else if (queuePair == null && !onTcp) {
      patience.cancel();
      attachTcp();
    }
    if (reason.cause() != TcpCause.MOVING) {
      connection.fallback.settled(
          connection,
          queuePair == null ? TcpLink.NAME : queuePair.device(),
          passesNicOver ? reason.text() : null);
    }
  }

  @Override
  public void learned(List<InetAddress> listenerAddresses) {
    connection.finder.learned(listenerAddresses);
  }

  private void losePatience() {
    if (queuePair == null && !onTcp && !terms.demandsRdma()) {
      upgrader.stopWaiting();
    } else if (!upgrader.upgrade.isAgreed()) {
      moveUnanswered = true;
      connection.doubtSession();
    }
  }

  private void attachTcp() {
    onTcp = true;
    tcp.setInUse(true);
    protocol.attach(tcp, null, terms.peer().limits().creditBytes());
    connection.movedTo(TcpLink.NAME, false);
  }

  private void detach() {
    QueuePairLink old = queuePair;
    if (old != null) {
      connection.stop(old);
    }
    if (old != null || onTcp) {
      protocol.detach();
    }
    tcp.setInUse(false);
    queuePair = null;
    onTcp = false;
  }
}
