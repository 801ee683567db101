package org.hotverbs.channel.internal.session;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Stall;
import org.hotverbs.channel.internal.link.QueuePairLink;
import org.hotverbs.channel.internal.link.TcpLink;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.memory.Lease;
import org.hotverbs.channel.internal.memory.MemoryBudget;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.receive.ChannelEnd;
import org.hotverbs.channel.internal.tls.Identity;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Reason;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The life of one end of a channel, through all its sessions and links. Whatever changes it
 * schedules its step, which does all that can be done then. Used under the domain's lock.
 */
public final class Connection implements ChannelEnd, MemoryBudget.Holder {
  /** The side that finds the sessions: a dialer or a listener's admission. */
  interface SessionFinder {
    void opened();

    /** The session has broken, or the peer may be out of its reach. */
    default void needsSession() {}

    /** Hears where else the listener takes TCP. */
    default void learned(List<InetAddress> listenerAddresses) {}

    /** Returns whether the channel only carries a stream that has TCP of its own. */
    default boolean isAuxiliary() {
      return false;
    }

    /** The channel is about to end, and still has its messages. */
    default void ending() {}

    void ended(@Nullable Frame lastWords);
  }

  /** The application's side. */
  public interface Client {
    Channel channel();

    /** Adds what waits to be sent, and takes what was waited for. */
    void beforeTransmit();

    /** Tells whoever waits or listens. */
    void afterStep();
  }

  public final LocalEndpoint endpoint;
  public final ChannelProtocol protocol;
  public final Lease sendLease;
  public final Lease receiveLease;
  public final Fallback fallback = new Fallback();

  final SessionFinder finder;
  final long id = Totals.nextId();
  final long createdAt = System.nanoTime();
  final StallWatch stalls = new StallWatch();
  final Outage outage;

  private final Traffic traffic = new Traffic();

  /** Why it was on TCP when it ended, if it was. */
  private @Nullable Reason lastReason;

  private final DomainServices services;

  private final Client client;
  private final Task step;
  private final Task stallNotice;

  private volatile Channel.State state = Channel.State.RESUMING;
  private volatile InetSocketAddress peer;

  /** Names the channel to operators, since each attempt to resume comes from another port. */
  volatile InetSocketAddress firstPeer;

  private volatile @Nullable InetSocketAddress local;
  private volatile String device = "";
  private volatile @Nullable String failure;
  private volatile long failovers;
  private volatile int peerMaxMessageBytes;
  private volatile boolean encrypted;
  private volatile @Nullable Identity identity;

  private @Nullable Session session;

  /** The device of the link in use, which becomes the channel's with its first packet. */
  private String nextDevice = "";

  private boolean demandsRdma;
  private @Nullable String pendingFailure;
  private RdmaException.Kind failureKind = RdmaException.Kind.UNAVAILABLE;
  private int stoppingLinks;
  private boolean wasOpen;
  private boolean released;

  Connection(LocalEndpoint endpoint, SessionFinder finder, InetSocketAddress peer) {
    this.endpoint = endpoint;
    this.finder = finder;
    this.peer = peer;
    firstPeer = peer;
    services = endpoint.services();

    step = new Task(services.loop, this::step);
    outage = new Outage(this);
    stallNotice = new Task(services.loop, () -> tellStall(System.nanoTime()));
    sendLease = services.budget.forSending(this);
    Lease receiving = services.budget.forReceiving(this);
    receiveLease = receiving;
    protocol =
        new ChannelProtocol(
            endpoint.parameters(),
            sendLease,
            made -> endpoint.newInbox(this, made, receiving),
            step::schedule,
            this::failSoon);
    client = endpoint.adopt(this);
    outage.connecting();
  }

  public Channel.State state() {
    return state;
  }

  public InetSocketAddress peer() {
    return peer;
  }

  public InetSocketAddress local() {
    return Objects.requireNonNull(local);
  }

  public String device() {
    return device;
  }

  public @Nullable String failure() {
    return failure;
  }

  public long failovers() {
    return failovers;
  }

  public int peerMaxMessageBytes() {
    return peerMaxMessageBytes;
  }

  public boolean isEncrypted() {
    return encrypted;
  }

  /** Returns null unless the peer's certificate has been checked. */
  public @Nullable Identity identity() {
    return identity;
  }

  /** Returns the link in use, if that is a queue pair. */
  public @Nullable QueuePairLink queuePair() {
    return session == null ? null : session.queuePair();
  }

  public boolean isOnTcp() {
    return session != null && session.isOnTcp();
  }

  /** Returns whether its messages never travel on TCP. */
  public boolean demandsRdma() {
    return demandsRdma;
  }

  /** Returns whether it runs on a software device, and its peer is on this host. */
  public boolean isInSoftwareOnOneHost() {
    QueuePairLink link = queuePair();
    return link != null
        && link.isSoftware()
        && (peer.getAddress().isLoopbackAddress()
            || peer.getAddress().equals(local().getAddress()));
  }

  public @Nullable CompletionPoller poller() {
    QueuePairLink link = queuePair();
    return link != null ? link.poller() : isOnTcp() ? services.sockets.poller() : null;
  }

  /**
   * Returns how much the peer may have to copy before it is heard from on a queue pair. Sealed
   * bytes count twice.
   */
  public long bulkBytes() {
    return queuePair() == null ? 0 : (encrypted ? 2 : 1) * protocol.bulkBytes();
  }

  /** Notes the channel's status. The result asks the driver for the rest, outside the lock. */
  public Supplier<ChannelStatus> status() {
    settleTraffic();
    return Statuses.of(this, local);
  }

  /** Returns whether a frame can reach the peer, as far as this end knows. */
  public boolean canTell() {
    return session != null;
  }

  /** Returns whether the channel has ended, and no device touches its memory any more. */
  public boolean isReleased() {
    return released;
  }

  @Override
  public Channel handle() {
    return client.channel();
  }

  @Override
  public boolean isLive() {
    Channel.State now = state;
    return now == Channel.State.OPEN || now == Channel.State.RESUMING;
  }

  @Override
  public boolean wasOpen() {
    return wasOpen;
  }

  @Override
  public void changed() {
    step.schedule();
  }

  @Override
  public void failSoon(String reason) {
    pendingFailure = pendingFailure == null ? reason : pendingFailure;
    changed();
  }

  @Override
  public void trim() {
    if (isLive()) {
      protocol.sends.trim();
    }
    protocol.inbox.trim();
  }

  @Override
  public void revoke() {
    protocol.inbox.revoke();
  }

  @Override
  public long activity() {
    return protocol.progress();
  }

  /** Takes a step at once, for a call of the application's that has added a message. */
  public void stepNow() {
    step.run();
  }

  /** Gives the queue pair up, if there is one, and carries on over TCP. */
  public void loseLink(String reason) {
    if (session != null) {
      session.loseQueuePair(reason);
    }
  }

  /** Ends the channel for good. Only a close can follow another end. */
  public void end(Channel.State last, @Nullable String reason, @Nullable Frame lastWords) {
    boolean closing = last == Channel.State.CLOSED;
    changed();
    if (isLive()) {
      lastReason = reason();
      Session old = dropSession();
      finder.ending();
      settleTraffic();
      if (old != null && lastWords != null) {
        old.socket.send(lastWords);
        old.socket.closeGently();
      } else if (old != null) {
        old.socket.close();
      }
      failure = reason;
      state = last;
      outage.cancel();
      stallNotice.cancel();
      sendLease.cancelUnclaimed();
      receiveLease.cancelUnclaimed();
      protocol.inbox.end(closing);
      endpoint.forget(this);
      Totals.OPEN.add(wasOpen && !isAuxiliary() ? -1 : 0);
      tellEnd(); // First, so that a caller whose connect fails finds it counted.
      finder.ended(lastWords);
    } else if (closing && state != last) {
      state = last;
      protocol.inbox.end(true);
    }
  }

  /** Returns why a channel that is not live takes no more calls. */
  public RdmaException refusal() {
    String name = firstPeer.getHostString() + ":" + firstPeer.getPort();
    return switch (state) {
      case FAILED ->
          wasOpen
              ? new RdmaException(
                  RdmaException.Kind.QUEUE_FAILED, "the channel to " + name + " failed: " + failure)
              : new RdmaException(failureKind, "cannot connect to " + name + ": " + failure);
      case ENDED ->
          new RdmaException(
              RdmaException.Kind.CLOSED, "the peer at " + name + " closed the channel");
      default -> new RdmaException(RdmaException.Kind.CLOSED, "the channel was closed");
    };
  }

  public boolean isAuxiliary() {
    return finder.isAuxiliary();
  }

  /** Returns why it is on TCP, or was when it ended. */
  public @Nullable Reason lastReason() {
    return isLive() ? reason() : lastReason;
  }

  boolean needsSession() {
    return isLive() && (session == null || session.isInDoubt());
  }

  /** Returns why it is on TCP, if it is. */
  @Nullable Reason reason() {
    return session != null && session.isOnTcp() ? session.reason() : null;
  }

  @Nullable String lastError() {
    return failure != null ? failure : outage.lastLoss(state == Channel.State.RESUMING);
  }

  void lookForStall(long silentNanos, long now) {
    if (state == Channel.State.OPEN) {
      stalls.look(this, silentNanos, now);
    }
    tellStall(now);
  }

  void fail(String reason) {
    end(Channel.State.FAILED, reason, new Frame.Failed(reason));
  }

  /** Fails a channel that has not been open, for lack of a resource of this process. */
  void failToConnect(RdmaException cause) {
    failureKind = cause.kind();
    fail(cause.getMessage());
  }

  /** Takes a session. The channel is open once a packet has come over a link of it. */
  void attach(Terms terms) {
    Session old = dropSession();
    if (old != null) {
      old.socket.reset();
      lost("its TCP connection was replaced");
    }
    outage.sessionFound();
    peer = terms.socket().remote();
    firstPeer = wasOpen ? firstPeer : peer;
    local = local == null ? terms.socket().local() : local;
    peerMaxMessageBytes = terms.peer().limits().maxMessageBytes();
    demandsRdma = terms.demandsRdma();
    encrypted = terms.socket().isEncrypted();
    identity = terms.socket().identity();
    Session next = new Session(this, terms);
    session = next;
    next.start();
  }

  /**
   * A process that ends closes its sockets without a word, or resets them. But so does a proxy or a
   * firewall, and only dialling again tells the two apart.
   */
  void sessionBroke(IOException cause, boolean peerMayBePaused) {
    Terms terms = Objects.requireNonNull(dropSession()).terms;
    boolean hungUp = cause instanceof EOFException;
    if (isAuxiliary()) {
      fail("its side connection ended: " + cause.getMessage());
    } else if (!wasOpen && !terms.isClient()) {
      end(Channel.State.CLOSED, "the client has left", null);
    } else if (!wasOpen) {
      fail("the peer hung up before the channel was open: " + cause.getMessage());
    } else if (hungUp && terms.direct()) {
      fail("the peer's process ended without closing the channel");
    } else {
      lost("its TCP connection broke: " + cause.getMessage());
      if (!terms.isClient() && (terms.direct() || !peerMayBePaused)) {
        outage.expectRedial(terms.direct());
      }
      finder.needsSession();
    }
  }

  void doubtSession() {
    finder.needsSession();
  }

  void packetArrived(ByteBuffer packet, int at, int length) {
    if (state == Channel.State.RESUMING) {
      opened();
    }
    try {
      if (session != null && pendingFailure == null) {
        protocol.receive(packet, at, length);
      }
    } catch (Violation e) {
      failSoon(e.getMessage());
    }
  }

  void movedTo(String name, boolean isNic) {
    nextDevice = name;
    settleTraffic();
    followWire();
    if (isNic) {
      fallback.end();
    }
    if (state == Channel.State.OPEN && !name.equals(device)) {
      device = name;
      services.events.tell(ChannelEvents.Kind.MOVED, this, "");
    }
  }

  /**
   * Notes that a queue pair was left. Unless RDMA is demanded, TCP takes over, and the channel
   * stays open.
   */
  void linkLost(String reason) {
    if (isAuxiliary() && wasOpen) {
      services.events.tell(ChannelEvents.Kind.LINK_LOST, this, reason);
      failSoon(reason);
    } else if (demandsRdma) {
      lost(reason);
    } else if (state == Channel.State.OPEN) {
      outage.avoided(reason);
      services.events.tell(ChannelEvents.Kind.LINK_LOST, this, reason);
      countFailover();
    }
  }

  /** Notes that a channel with no link has tried one in vain. */
  void attemptFailed(String finding, boolean packetsLost) {
    outage.setObstacle(finding);
    if (packetsLost) {
      stalls.linkCarriedNothing();
    }
    tellStall(System.nanoTime());
  }

  /** Notes that RDMA is demanded, and that no route works now. */
  void foundNoLink(String why) {
    outage.setObstacle(why);
    if (!wasOpen) {
      failSoon(why);
    }
  }

  /** Closes a queue pair, whose reads are held back until its device has let go of their memory. */
  void stop(QueuePairLink link) {
    link.close(this::linkStopped);
    stoppingLinks++;
  }

  private void step() {
    if (pendingFailure != null && isLive()) {
      fail(pendingFailure);
    }
    QueuePairLink link = queuePair();
    String fault = link == null ? null : link.fault();
    if (fault != null) {
      loseLink(fault);
    }
    if (!isLive() && !released && stoppingLinks == 0) {
      protocol.release(refusal());
      released = true;
    }
    client.beforeTransmit();
    try {
      protocol.step();
    } catch (RdmaException e) {
      loseLink(device + ": " + e.getMessage());
    }
    if (session != null) {
      session.afterStep();
    }
    client.afterStep();
  }

  private void opened() {
    device = nextDevice;
    stalls.linkOpened();
    outage.linkOpened();
    stallNotice.cancel();
    if (wasOpen) {
      countFailover();
      state = Channel.State.OPEN;
      services.resumes++;
      services.events.tell(ChannelEvents.Kind.RESUMED, this, "");
    } else {
      state = Channel.State.OPEN;
      wasOpen = true;
      Totals.OPEN.add(isAuxiliary() ? 0 : 1);
      services.events.tell(ChannelEvents.Kind.OPENED, this, "");
      finder.opened();
    }
  }

  /** Only the driver knows a software device's wire, and it is not asked under the lock. */
  private void followWire() {
    QueuePairLink link = queuePair();
    if (link == null || isAuxiliary()) {
      traffic.setWire(TcpLink.NAME);
    } else if (!link.isSoftware()) {
      traffic.setWire(String.valueOf(link.wire()));
    } else {
      traffic.setWire(isInSoftwareOnOneHost() ? "shm" : "udp");
      link.askWire(
          wire -> {
            if (link.equals(queuePair()) && ChannelStatus.WIRES.contains(wire)) {
              traffic.setWire(wire);
            }
          });
    }
  }

  private void settleTraffic() {
    if (!isAuxiliary()) {
      traffic.settle(protocol.sends.messageBytes(), protocol.receives.messageBytes());
    }
  }

  private void countFailover() {
    long count = failovers + 1;
    failovers = count;
    Totals.FAILOVERS.increment();
  }

  /** Notes that the channel has no link. */
  private void lost(String reason) {
    if (state == Channel.State.OPEN) {
      long now = System.nanoTime();
      outage.began(reason, failovers == 0 || protocol.isIdle(), protocol.progress(), now);
      state = Channel.State.RESUMING;
      stalls.linkLost(now);
      // With no session, no heartbeat looks for a stall.
      stallNotice.scheduleAt(stalls.confirmedAt());
      services.events.tell(ChannelEvents.Kind.LINK_LOST, this, reason);
    } else {
      outage.goesOn(reason);
    }
    changed();
  }

  private void tellStall(long now) {
    Stall stall = stalls.untold(now);
    if (stall != null) {
      services.events.tell(
          stall.isBackPressure() ? ChannelEvents.Kind.HELD_BACK : ChannelEvents.Kind.STALLED,
          this,
          stall.cause());
    }
  }

  private void tellEnd() {
    String reason = Objects.requireNonNullElse(failure, "");
    if (state != Channel.State.FAILED || isAuxiliary()) {
      services.events.tell(ChannelEvents.Kind.CLOSED, this, reason);
      return;
    }
    (wasOpen ? Totals.FAILURES : Totals.CONNECT_FAILURES).increment();
    services.events.tell(
        wasOpen ? ChannelEvents.Kind.FAILED : ChannelEvents.Kind.NOT_CONNECTED, this, reason);
    RecentFailures.add(status().get()); // With no link, no driver is asked.
  }

  private @Nullable Session dropSession() {
    Session old = session;
    session = null;
    if (old != null) {
      old.close();
    }
    return old;
  }

  private void linkStopped() {
    if (--stoppingLinks == 0) {
      protocol.linksStopped();
    }
  }
}
