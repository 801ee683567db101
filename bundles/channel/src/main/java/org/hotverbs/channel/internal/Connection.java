package org.hotverbs.channel.internal;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Terms;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The life of one end of a channel, through all its links. Used under the domain's lock. */
final class Connection {
  /** The side that finds the links: a dialer or an acceptor. */
  interface Keeper {
    void opened(Connection connection);

    /** With {@code fresh}, the lost link had worked, so no route is suspect. */
    void needsLink(boolean fresh);

    void ended(Connection connection);
  }

  /** A link that lasted this long was sound, even if nothing crossed it. */
  private static final long SOUND_LINK_NANOS = TimeUnit.SECONDS.toNanos(3);

  private static final long MAX_HEARTBEAT_NANOS = TimeUnit.SECONDS.toNanos(1);

  final Hub hub;
  final EndpointHandle endpoint;
  final Terms terms;
  final Exchange exchange;
  final Inbox inbox;
  final ChannelHandle handle;
  final Condition changes;

  volatile Channel.State state = Channel.State.RESUMING;
  volatile InetSocketAddress peer;
  volatile String device = "";
  volatile @Nullable String failure;
  long failovers;
  volatile int peerMaxMessageBytes;
  boolean wasOpen;
  boolean unsettled;

  /** Why the last attempt to get a link failed. */
  String obstacle = "the peer did not answer";

  private final Keeper keeper;
  private final long timeoutNanos;
  private @Nullable Link link;
  private String loss = "";
  private long deadline;
  private long heartbeatNanos;
  private long lastHeartbeat;
  private long lastHeard;
  private boolean heardSinceTick;
  private long openedAt;
  private long progressAtLoss;

  Connection(EndpointHandle endpoint, Keeper keeper, InetSocketAddress peer) {
    this.hub = endpoint.hub;
    this.endpoint = endpoint;
    this.keeper = keeper;
    this.peer = peer;
    terms = endpoint.terms;
    timeoutNanos = TimeUnit.MILLISECONDS.toNanos(terms.timeoutMillis());
    deadline = System.nanoTime() + timeoutNanos;
    changes = hub.newCondition();
    exchange = new Exchange(this, terms);
    inbox = endpoint.newInbox(this);
    handle = new ChannelHandle(this);
    hub.add(this);
  }

  boolean isLive() {
    return state == Channel.State.OPEN || state == Channel.State.RESUMING;
  }

  boolean hasLink() {
    return link != null;
  }

  long deadline() {
    return deadline;
  }

  /** Has the channel transmit and wake its waiters before the lock is let go. */
  void changed() {
    hub.unsettle(this);
  }

  void pull(
      int key, long offset, Registered into, int intoOffset, int length, Pulls.Reader reader) {
    exchange.pulls.add(key, offset, into, intoOffset, length, reader);
    changed();
  }

  /** Takes a link whose queue pair is connected. It counts once a packet has come over it. */
  void attach(Link next, Terms peerTerms) throws IOException {
    loseLink("the peer moved to another link");
    if (!isLive() || next.rail.isClosed()) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the channel or its device has just gone");
    }
    peer = next.socket.remote();
    hub.watcher.watch(next);
    link = next;
    next.connection = this;
    peerMaxMessageBytes = peerTerms.maxMessageBytes();
    heartbeatNanos =
        Math.min(
            MAX_HEARTBEAT_NANOS,
            TimeUnit.MILLISECONDS.toNanos(
                    Math.min(terms.timeoutMillis(), peerTerms.timeoutMillis()))
                / 8);
    lastHeard = System.nanoTime();
    lastHeartbeat = lastHeard;
    exchange.outbox.grant(peerTerms.creditBytes());
    exchange.linkMade(next);
    changed();
  }

  void receive(Link from, ByteBuffer packet, int at, int length) {
    heardSinceTick = true;
    changed();
    if (!from.heard) {
      from.heard = true;
      from.peerReady = true;
      opened(from);
    }
    try {
      if (from == link) {
        exchange.receive(from, packet, at, length);
      }
    } catch (Violation e) {
      fail(e.getMessage());
    } catch (IllegalArgumentException e) {
      fail("the peer offered a window that cannot be read: " + e.getMessage());
    } catch (RdmaException e) {
      loseLink(device + ": " + e.getMessage());
    }
  }

  void receive(Frame frame) {
    heardSinceTick = true;
    if (frame instanceof Frame.Broken broken) {
      dropLink(null);
      lost("the peer says: " + broken.reason(), System.nanoTime());
    } else if (frame instanceof Frame.Failed failed) {
      end(Channel.State.FAILED, "the peer gave up: " + failed.reason(), null);
    } else if (frame instanceof Frame.Goodbye goodbye) {
      exchange.outbox.acknowledge(goodbye.received(), goodbye.pulled());
      end(Channel.State.ENDED, null, null);
    } else if (!(frame instanceof Frame.Heartbeat)) {
      throw new Violation("a handshake on a link that is set up");
    }
  }

  void settle() {
    handle.serveFutures();
    Link current = link;
    if (current != null && current.peerReady) {
      try {
        exchange.transmit(current);
      } catch (RdmaException | IllegalArgumentException e) {
        loseLink(current.rail.outlet.device() + ": " + e.getMessage());
      }
    }
    changes.signalAll();
  }

  void tick(long now) {
    if (heardSinceTick) {
      heardSinceTick = false;
      lastHeard = now;
    }
    exchange.outbox.tick(now);
    inbox.tick(now);
    if (link != null && now - lastHeard > timeoutNanos / 2) {
      dropLink(new Frame.Broken("it heard nothing from this end"));
      lost("the peer fell silent", lastHeard);
    } else if (link != null && now - lastHeartbeat >= heartbeatNanos) {
      lastHeartbeat = now;
      link.socket.tell(new Frame.Heartbeat());
    }
    if (state == Channel.State.RESUMING && now - deadline >= 0) {
      fail(
          (wasOpen ? loss + "; no other way was found" : "it did not work")
              + " within "
              + terms.timeoutMillis()
              + " ms: "
              + obstacle);
    }
  }

  void loseLink(String reason) {
    if (link != null) {
      dropLink(new Frame.Broken(reason));
      lost(reason, System.nanoTime());
    }
  }

  void fail(String reason) {
    end(Channel.State.FAILED, reason, new Frame.Failed(reason));
  }

  /** Ends the channel for good. Only a close can follow another end. */
  void end(Channel.State last, @Nullable String reason, @Nullable Frame lastWords) {
    boolean closing = last == Channel.State.CLOSED;
    if (isLive()) {
      failure = reason;
      state = last;
      dropLink(lastWords);
      exchange.pulls.failAll(refusal());
      exchange.outbox.release();
      inbox.end(closing);
      hub.remove(this);
      keeper.ended(this);
    } else if (closing && state != last) {
      state = last;
      inbox.end(true);
    }
    changed();
  }

  /** Returns why a channel that is not live takes no more calls. */
  RdmaException refusal() {
    return switch (state) {
      case FAILED ->
          new RdmaException(
              wasOpen ? RdmaException.Kind.QUEUE_FAILED : RdmaException.Kind.UNAVAILABLE,
              (wasOpen
                      ? "the channel to " + peerName() + " failed: "
                      : "cannot connect to " + peerName() + ": ")
                  + failure);
      case ENDED ->
          new RdmaException(
              RdmaException.Kind.CLOSED, "the peer at " + peerName() + " closed the channel");
      default -> new RdmaException(RdmaException.Kind.CLOSED, "the channel was closed");
    };
  }

  private String peerName() {
    return peer.getHostString() + ":" + peer.getPort();
  }

  private void opened(Link on) {
    state = Channel.State.OPEN;
    device = on.rail.outlet.device();
    openedAt = System.nanoTime();
    if (wasOpen) {
      failovers = failovers + 1;
      Hub.FAILOVERS.increment();
      Hub.LOG.log(Level.DEBUG, "the channel to {0} resumed on {1}, after: {2}", peer, device, loss);
    } else {
      wasOpen = true;
      Hub.OPEN.increment();
      keeper.opened(this);
    }
  }

  private void lost(String reason, long since) {
    boolean fresh = false;
    if (state == Channel.State.OPEN) {
      // Links that open and then carry nothing must not put the deadline off for ever.
      fresh =
          failovers == 0
              || exchange.isIdle()
              || exchange.progress() != progressAtLoss
              || since - openedAt > SOUND_LINK_NANOS;
      progressAtLoss = exchange.progress();
      state = Channel.State.RESUMING;
    }
    if (fresh) {
      deadline = since + timeoutNanos;
      loss = reason;
      obstacle = "the peer did not come back";
    } else {
      obstacle = reason;
    }
    changed();
    if (Nanos.until(deadline) <= 0) {
      tick(System.nanoTime());
    } else {
      keeper.needsLink(fresh);
    }
  }

  private void dropLink(@Nullable Frame lastWords) {
    Link old = link;
    if (old != null) {
      link = null;
      if (lastWords != null) {
        old.socket.tell(lastWords);
      }
      old.socket.close();
      hub.watcher.wake();
      old.close();
      exchange.linkLost();
    }
  }
}
