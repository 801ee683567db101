package org.hotverbs.channel.internal.upgrade;

import java.util.Objects;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * One end's part in agreeing on a session's link. It has no thread, socket or clock, so tests step
 * it.
 *
 * <p>Links are numbered by epochs. An even one is TCP, and an odd one a queue pair that the client
 * has offered. Each end uses the highest epoch that it has heard of, and says so, so the two meet
 * whatever crosses on the way. To leave a queue pair is to use the next epoch.
 */
public final class Upgrade<C extends Upgrade.Candidate> {
  /** A queue pair that is not in use yet. */
  public interface Candidate {
    /** At the client: connects it and probes the path. */
    void connect(QueueEnd peer);

    void close();
  }

  /** What the upgrade acts on. No call of it calls back. */
  public interface Host<C> {
    void tell(Frame frame);

    /**
     * Starts a queue pair, which reports to {@link Upgrade#prepared} or {@link Upgrade#failed}. At
     * the listener, the client's end is known.
     */
    C prepare(Route route, @Nullable QueueEnd peer);

    /** Moves the channel to a queue pair. */
    void use(C link);

    /** Moves the channel off its queue pair. */
    void useTcp(String reason);

    /** The candidate will not be used, and has been closed. */
    void declined(C link, String reason);
  }

  private static final String PEER_SAYS = "the peer says: ";

  private final Host<C> host;
  private final boolean isClient;
  private int epoch;
  private int peerEpoch;
  private int lastOffer = -1;
  private @Nullable C candidate;
  private @Nullable Route route;

  /** Whether {@link #lastOffer} is the candidate's, and not an earlier one's. */
  private boolean offerSent;

  private boolean awaitsAccept;

  public Upgrade(Host<C> host, boolean isClient) {
    this.host = host;
    this.isClient = isClient;
  }

  public boolean isOnTcp() {
    return epoch % 2 == 0;
  }

  /** Returns whether the packets that the session brings now are for the link in use. */
  public boolean takesTcpPackets() {
    return isOnTcp() && isAgreed();
  }

  public boolean isAgreed() {
    return peerEpoch == epoch;
  }

  public boolean hasCandidate() {
    return candidate != null;
  }

  /** At the client: tries a route. There must be no candidate. */
  public void offer(Route next) {
    route = next;
    offerSent = false;
    awaitsAccept = false;
    candidate = host.prepare(next, null);
  }

  /** The candidate has its queue pair. */
  public void prepared(C link, QueueEnd end) {
    if (link == candidate && isClient) {
      Route tried = Objects.requireNonNull(route);
      lastOffer = (Math.max(epoch, lastOffer) + 1) | 1;
      offerSent = true;
      awaitsAccept = true;
      host.tell(new Frame.Offer(lastOffer, tried.here(), tried.there(), end));
    } else if (link == candidate) {
      host.tell(new Frame.Accept(lastOffer, end));
    }
  }

  /**
   * The client's probes have been answered; or the listener has had a packet, which may overtake
   * the client's word.
   */
  public void passed(C link) {
    if (link == candidate) {
      candidate = null;
      epoch = lastOffer;
      host.tell(new Frame.Use(epoch, ""));
      host.use(link);
    }
  }

  public void failed(C link, String reason) {
    if (link == candidate) {
      if (offerSent) {
        host.tell(new Frame.Decline(lastOffer, reason));
      }
      dropCandidate(reason);
    }
  }

  /** Leaves the queue pair that is in use, if one is. */
  public void lose(String reason) {
    if (!isOnTcp()) {
      epoch++;
      host.tell(new Frame.Use(epoch, reason));
      host.useTcp(reason);
    }
  }

  /**
   * Takes a frame of the peer's.
   *
   * @throws Violation if the peer may not send it
   */
  public void received(Frame frame) {
    if (frame instanceof Frame.Offer offer && !isClient) {
      offered(offer);
    } else if (frame instanceof Frame.Accept accept && isClient) {
      if (candidate != null && awaitsAccept && accept.epoch() == lastOffer) {
        awaitsAccept = false;
        candidate.connect(accept.end());
      }
    } else if (frame instanceof Frame.Decline decline) {
      if (isOffered(decline.epoch())) {
        dropCandidate(PEER_SAYS + decline.reason());
      }
    } else if (frame instanceof Frame.Use use) {
      follow(use.epoch(), PEER_SAYS + use.reason());
    } else {
      throw new Violation("a frame out of order: " + frame.getClass().getSimpleName());
    }
  }

  /** The session has ended. */
  public void close() {
    if (candidate != null) {
      candidate.close();
    }
    candidate = null;
  }

  private void offered(Frame.Offer offer) {
    if (offer.epoch() <= Math.max(lastOffer, epoch)
        || offer.epoch() % 2 == 0
        || offer.epoch() == Integer.MAX_VALUE) {
      throw new Violation("an offer out of order: epoch=" + offer.epoch());
    }
    close();
    lastOffer = offer.epoch();
    offerSent = true;
    candidate = host.prepare(new Route(offer.to(), offer.from()), offer.end());
  }

  private void follow(int named, String reason) {
    boolean queuePair = named % 2 != 0;
    if (named <= peerEpoch || named > lastOffer + 1 || (queuePair && isClient && named > epoch)) {
      throw new Violation("a link that was not offered: epoch=" + named);
    }
    peerEpoch = named;
    if (named <= epoch) {
      return;
    }
    if (queuePair && isOffered(named)) {
      passed(Objects.requireNonNull(candidate));
      return;
    }
    // Either the peer has left a queue pair, or it has taken one that this end has given up.

    epoch = queuePair ? named + 1 : named;
    if (isOffered(epoch - 1)) {
      dropCandidate(reason);
    }
    host.tell(new Frame.Use(epoch, queuePair ? "it has given the link up" : ""));
    host.useTcp(!queuePair ? reason : "the link was given up before its first packet");
  }

  private boolean isOffered(int named) {
    return candidate != null && named == lastOffer && offerSent;
  }

  private void dropCandidate(String reason) {
    C link = Objects.requireNonNull(candidate);
    close();
    host.declined(link, reason);
  }
}
