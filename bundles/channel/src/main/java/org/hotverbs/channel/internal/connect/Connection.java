package org.hotverbs.channel.internal.connect;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Stall;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.device.Lease;
import org.hotverbs.channel.internal.device.MemoryBudget;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.receive.ChannelEnd;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Extensions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The life of one end of a channel, through all its links. Whatever changes it schedules its step,
 * which does all that can be done then. Used under the domain's lock.
 */
public final class Connection implements ChannelEnd, DeviceLink.Owner, MemoryBudget.Holder {
  /** The side that finds the links: a dialer or a listener's admission. */
  interface LinkFinder {
    void opened();

    /** A packet has come over a new link. */
    void linkWorks();

    /** With {@code fresh}, the link had been of use, so no route is suspect. */
    void linkLost(String reason, boolean fresh);

    void listenerMoved(int tcpPort);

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

  /** A link that lasted this long was sound, even if nothing crossed it. */
  private static final long SOUND_LINK_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** While others resume by the hundred, a channel is only waiting its turn, and gets more time. */
  private static final int RESUMES_FOR_MORE_TIME = 100;

  private static final long MORE_TIME_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final AtomicLong IDS = new AtomicLong();

  public final LocalEndpoint endpoint;
  public final ChannelProtocol protocol;
  public final Lease sendLease;
  public final Lease receiveLease;
  public final Fallback fallback;

  final long id = IDS.incrementAndGet();
  final long createdAt = System.nanoTime();
  final StallWatch stalls = new StallWatch();

  private final DomainServices services;
  private final LinkFinder finder;
  private final Client client;
  private final Task step;
  private final Task expiry;
  private final Task stallNotice;
  private final LinkedQueue.Node<Connection> inGroup = new LinkedQueue.Node<>(this);
  private final ControlSocket.Reader frames = new FrameReader();
  private final long silenceNanos;

  private volatile Channel.State state = Channel.State.RESUMING;
  private volatile InetSocketAddress peer;

  /** Names the channel to operators, since each attempt to resume comes from another port. */
  volatile InetSocketAddress firstPeer;

  private volatile @Nullable InetSocketAddress local;
  private volatile String device = "";
  private volatile @Nullable String failure;
  private volatile long failovers;
  private volatile int peerMaxMessageBytes;

  private @Nullable DeviceLink link;

  /** The link's socket. It stays until the next link is made, so that a goodbye can still cross. */
  private @Nullable ControlSocket socket;

  private Heartbeats.@Nullable Group group;
  private Extensions peerExtensions = Extensions.NONE;
  private @Nullable String pendingFailure;
  private RdmaException.Kind failureKind = RdmaException.Kind.UNAVAILABLE;
  private int stoppingLinks;
  private boolean wasOpen;
  private boolean released;

  /** Why the link was lost, and why the last attempt to get another failed. */
  private String loss = "";

  private String obstacle = "the peer did not answer";
  private long deadline;
  private long openedAt;
  private long progressAtLoss;
  private long resumesAtLastLook;

  Connection(LocalEndpoint endpoint, LinkFinder finder, InetSocketAddress peer) {
    this.endpoint = endpoint;
    this.finder = finder;
    this.peer = peer;
    firstPeer = peer;
    services = endpoint.services();
    fallback = new Fallback(services.fallbackWarnings);
    silenceNanos = endpoint.options().silenceTimeout().toNanos();
    step = new Task(services.loop, this::step);
    expiry = new Task(services.loop, this::expire);
    stallNotice = new Task(services.loop, () -> tellStall(System.nanoTime()));
    sendLease = services.budget.forSending(this);
    Lease receiving = services.budget.forReceiving(this);
    receiveLease = receiving;
    protocol =
        new ChannelProtocol(
            endpoint.parameters(),
            sendLease,
            made -> endpoint.newInbox(this, made, receiving),
            step::schedule);
    client = endpoint.adopt(this);
    deadline = Deadlines.after(endpoint.options().connectTimeout());
    expiry.scheduleAt(deadline);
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

  public boolean peerHas(int feature) {
    return peerExtensions.has(feature);
  }

  public @Nullable DeviceLink link() {
    return link;
  }

  /** Returns whether it runs on a software device, and its peer is on this host. */
  public boolean isInSoftwareOnOneHost() {
    return link != null
        && link.isSoftware()
        && (peer.getAddress().isLoopbackAddress()
            || peer.getAddress().equals(local().getAddress()));
  }

  public @Nullable CompletionPoller poller() {
    return link == null ? null : link.poller();
  }

  /** Notes the channel's status. The result asks the driver for the rest, outside the lock. */
  public Supplier<ChannelStatus> status() {
    return Statuses.of(this, local);
  }

  /** Returns whether a frame can reach the peer, as far as this end knows. */
  public boolean canTell() {
    return socket != null;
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
  public void packetArrived(ByteBuffer packet, int at, int length) {
    heard();
    if (state == Channel.State.RESUMING) {
      opened();
    }
    try {
      if (link != null && pendingFailure == null) {
        protocol.receive(packet, at, length);
      }
    } catch (Violation e) {
      failSoon(e.getMessage());
    }
  }

  @Override
  public void readArrived() {
    protocol.reads.arrived();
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

  /** Gives the link up, if there is one, and looks for another. */
  public void loseLink(String reason) {
    if (link != null) {
      tell(new Frame.Broken(reason));
      lost(reason, 0);
    }
  }

  /** Ends the channel for good. Only a close can follow another end. */
  public void end(Channel.State last, @Nullable String reason, @Nullable Frame lastWords) {
    boolean closing = last == Channel.State.CLOSED;
    changed();
    if (isLive()) {
      if (lastWords != null) {
        tell(lastWords);
      }
      dropLink();
      closeSocket();
      failure = reason;
      state = last;
      expiry.cancel();
      stallNotice.cancel();
      sendLease.cancelUnclaimed();
      receiveLease.cancelUnclaimed();
      protocol.inbox.end(closing);
      endpoint.forget(this);
      Totals.OPEN.add(wasOpen ? -1 : 0);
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

  boolean needsLink() {
    return state == Channel.State.RESUMING && link == null;
  }

  String obstacle() {
    return obstacle;
  }

  @Nullable String lastError() {
    if (failure != null || loss.isEmpty()) {
      return failure;
    }
    return state == Channel.State.RESUMING ? loss + "; since then, " + obstacle : loss;
  }

  void lookForStall(long silentNanos, long now) {
    if (state == Channel.State.OPEN) {
      stalls.look(this, silentNanos, now);
    }
    tellStall(now);
  }

  void setObstacle(String why) {
    obstacle = why;
  }

  void fail(String reason) {
    end(Channel.State.FAILED, reason, new Frame.Failed(reason));
  }

  /** Fails a channel that has not been open, for lack of a resource of this process. */
  void failToConnect(RdmaException cause) {
    failureKind = cause.kind();
    fail(cause.getMessage());
  }

  /** Takes a link. The channel is open once a packet has come over it. */
  void attach(Agreement agreed) {
    loseLink("the peer moved to another link");
    closeSocket();
    socket = agreed.socket();
    socket.passTo(frames);
    link = agreed.link();
    link.adopt(this, agreed.peerLink());
    peer = socket.remote();
    firstPeer = wasOpen ? firstPeer : peer;
    local = local == null ? socket.local() : local;
    peerMaxMessageBytes = agreed.peerParameters().maxMessageBytes();
    peerExtensions = agreed.peerExtensions();
    fallback.agreed(agreed.fallbackCause());
    group =
        services.heartbeats.join(
            inGroup,
            peerHas(Extensions.SHARED_HEARTBEATS) ? agreed.heartbeatKey() : null,
            endpoint.parameters(),
            agreed.peerParameters());
    protocol.attach(agreed.link(), agreed.peerParameters().creditBytes());
  }

  void tell(Frame frame) {
    if (socket != null) {
      socket.send(frame);
    }
  }

  void closeSocket() {
    if (socket != null) {
      socket.close();
      socket = null;
    }
  }

  void peerFellSilent(long nanos) {
    tell(new Frame.Broken("it heard nothing from this end"));
    lost("the peer fell silent", nanos);
  }

  private void step() {
    if (pendingFailure != null && isLive()) {
      fail(pendingFailure);
    }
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
    client.afterStep();
  }

  private void heard() {
    if (group != null) {
      group.heard = true;
    }
  }

  private void opened() {
    device = Objects.requireNonNull(link).device();
    if (fallback.opened(link, peer, loss)) {
      services.events.tell(ChannelEvents.Kind.FELL_BACK, this, String.valueOf(fallback.cause()));
    }
    stalls.linkOpened();
    finder.linkWorks();
    openedAt = System.nanoTime();
    expiry.cancel();
    stallNotice.cancel();
    if (wasOpen) {
      long count = failovers + 1;
      failovers = count;
      state = Channel.State.OPEN;
      services.resumes++;
      Totals.FAILOVERS.increment();
      services.events.tell(ChannelEvents.Kind.RESUMED, this, "");
    } else {
      state = Channel.State.OPEN;
      wasOpen = true;
      Totals.OPEN.increment();
      services.events.tell(ChannelEvents.Kind.OPENED, this, "");
      finder.opened();
    }
  }

  private void lost(String reason, long nanosAgo) {
    dropLink();
    long since = System.nanoTime() - nanosAgo;
    boolean fresh = false;
    if (state == Channel.State.OPEN) {
      // Links that open and then carry nothing must not put the deadline off for ever.
      fresh =
          failovers == 0
              || protocol.isIdle()
              || protocol.progress() != progressAtLoss
              || since - openedAt > SOUND_LINK_NANOS;
      progressAtLoss = protocol.progress();
      state = Channel.State.RESUMING;
      stalls.linkLost(since);
      services.events.tell(ChannelEvents.Kind.LINK_LOST, this, reason);
    } else {
      stalls.linkCarriedNothing();
      tellStall(System.nanoTime());
    }
    if (fresh) {
      deadline = since + silenceNanos;
      resumesAtLastLook = services.resumes;
      loss = reason;
      obstacle = "the peer did not come back";
    } else {
      obstacle = reason;
    }
    changed();
    expiry.scheduleAt(deadline);
    stallNotice.scheduleAt(stalls.confirmedAt()); // With no link, no heartbeat looks for a stall.
    finder.linkLost(reason, fresh);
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
    if (state != Channel.State.FAILED) {
      services.events.tell(ChannelEvents.Kind.CLOSED, this, reason);
      return;
    }
    (wasOpen ? Totals.FAILURES : Totals.CONNECT_FAILURES).increment();
    services.events.tell(
        wasOpen ? ChannelEvents.Kind.FAILED : ChannelEvents.Kind.NOT_CONNECTED, this, reason);
    RecentFailures.add(status().get()); // With no link, no driver is asked.
  }

  private void expire() {
    if (wasOpen && services.resumes - resumesAtLastLook >= RESUMES_FOR_MORE_TIME) {
      resumesAtLastLook = services.resumes;
      expiry.scheduleAfter(MORE_TIME_NANOS);
      return;
    }
    ChannelOptions options = endpoint.options();
    String reason =
        (wasOpen ? loss + "; no other way was found" : "it did not work")
            + " within "
            + (wasOpen ? options.silenceTimeout() : options.connectTimeout()).toMillis()
            + " ms: "
            + obstacle;
    // With no link, the peer keeps its own time, and may have more to say about the cause.
    end(Channel.State.FAILED, reason, link == null ? null : new Frame.Failed(reason));
  }

  private void dropLink() {
    DeviceLink old = link;
    if (old != null) {
      old.close(this::linkStopped);
      link = null;
      stoppingLinks++;
      protocol.detach();
      Objects.requireNonNull(group).leave(inGroup);
      group = null;
    }
  }

  private void linkStopped() {
    if (--stoppingLinks == 0) {
      protocol.linksStopped();
    }
  }

  /** Reads the socket of a link that is set up, or that was lost. */
  private final class FrameReader implements ControlSocket.Reader {
    @Override
    public void received(Frame frame) {
      heard();
      if (frame instanceof Frame.Broken broken) {
        if (link != null) {
          lost("the peer says: " + broken.reason(), 0);
        }
      } else if (frame instanceof Frame.Failed failed) {
        end(Channel.State.FAILED, "the peer gave up: " + failed.reason(), null);
      } else if (frame instanceof Frame.Goodbye goodbye) {
        protocol.sends.acknowledge(goodbye.received(), goodbye.pulled());
        end(Channel.State.ENDED, null, null);
      } else if (frame instanceof Frame.Moved moved) {
        finder.listenerMoved(moved.tcpPort());
      } else if (!(frame instanceof Frame.Heartbeat)) {
        throw new Violation("a handshake on a link that is set up");
      }
    }

    @Override
    public void broke(IOException cause) {
      socket = null;
      if (link != null && cause instanceof EOFException) {
        // A living peer says why it hangs up.
        fail("the peer's process ended without closing the channel");
      } else {
        loseLink("its TCP connection broke: " + cause.getMessage());
      }
    }

    @Override
    public void violated(Violation cause) {
      fail(cause.getMessage());
    }
  }
}
