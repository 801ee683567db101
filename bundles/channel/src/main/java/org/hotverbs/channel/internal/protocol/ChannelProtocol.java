package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Function;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Both directions of a channel as packets and reads. Its counts outlive each link. It has no
 * thread, lock or clock: packets come in through {@link #receive}, and leave when its owner calls
 * {@link #step}.
 */
public final class ChannelProtocol {
  public final SendStream sends;
  public final ReceiveStream receives;
  public final OpenWindows windows = new OpenWindows();
  public final RemoteReads reads;
  public final Inbox inbox;

  private final PeerWindows peerWindows = new PeerWindows();
  private final Runnable changed;
  private @Nullable Link link;
  private boolean started;

  /** A packet has come over this link, and told where the peer's stream stands. */
  private boolean heard;

  private boolean knowsWindows;
  private boolean peerPaused;

  /** A lost link may still write into the memory of reads. */
  private boolean readsHeld;

  /** Makes a protocol that runs {@code changed} whenever it needs a step. */
  public ChannelProtocol(
      ConnectionParameters limits,
      Budget sendBudget,
      Function<ChannelProtocol, Inbox> newInbox,
      Runnable changed) {
    this.changed = changed;
    sends = new SendStream(this, sendBudget);
    receives = new ReceiveStream(limits, changed);
    reads = new RemoteReads(peerWindows);
    inbox = newInbox.apply(this);
  }

  public void changed() {
    changed.run();
  }

  /** Takes a link, on which it stays silent until {@link #start} or the peer's first packet. */
  public void attach(Link next, int peerCreditBytes) {
    link = next;
    sends.grant(peerCreditBytes);
    sends.rewind();
    receives.oweHeader();
  }

  /** Notes that both queue pairs are connected. */
  public void start() {
    started = true;
    changed();
  }

  /** Forgets the link. Reads that were under way on it wait for {@link #linksStopped}. */
  public void detach() {
    link = null;
    started = false;
    heard = false;
    knowsWindows = false;
    readsHeld |= reads.linkLost();
    peerWindows.linkLost();
    windows.linkLost();
  }

  /** Notes that no link that was lost touches memory any more. */
  public void linksStopped() {
    readsHeld = false;
    changed();
  }

  /** Fails what is unfinished, and gives back the sending memory. All links have stopped. */
  public void release(RdmaException cause) {
    reads.failAll(cause);
    sends.release(cause);
    windows.closeAll();
  }

  /**
   * Returns whether the staging's memory is ready for the link, if there is one.
   *
   * @throws RdmaException if the device has refused it, in which case it is given back
   */
  public boolean register(Staging staging) {
    try {
      return link == null || link.register(staging.region());
    } catch (RdmaException e) {
      staging.trim();
      throw e;
    }
  }

  public Frame goodbye() {
    return new Frame.Goodbye(receives.received(), receives.pulledCount());
  }

  /** Returns a number that grows whenever something crosses. */
  public long progress() {
    return receives.received() + sends.progress() + reads.progress();
  }

  /** Returns whether the peer has asked for a pause, as it has nowhere to put messages. */
  public boolean isPeerPaused() {
    return peerPaused;
  }

  public boolean isIdle() {
    return sends.isDelivered() && reads.isIdle();
  }

  /**
   * Takes a packet of at least a header's length from the current link.
   *
   * @throws Violation if the peer may not send it
   */
  public void receive(ByteBuffer packet, int at, int length) {
    started = true;
    heard = true;
    int flags = packet.get(at + Packet.FLAGS);
    sends.acknowledge(packet.getLong(at + Packet.RECEIVED), packet.getLong(at + Packet.PULLED));
    sends.credit(packet.getLong(at + Packet.CONSUMED));
    peerPaused = (flags & Packet.PAUSED) != 0;
    if ((flags & Packet.ANSWER) != 0) {
      receives.oweHeader();
    }
    if ((flags & Packet.REWIND) != 0) {
      sends.rewind();
    }
    long subject = packet.getLong(at + Packet.SUBJECT);
    switch (packet.get(at + Packet.KIND)) {
      case Packet.RECORDS -> {
        knowsWindows = true; // Offers go first.
        receives.receive(
            subject, (flags & Packet.FINISHED) != 0, packet, at + Packet.BODY, at + length, inbox);
      }
      case Packet.OFFER -> {
        byte[] descriptor = new byte[length - Packet.BODY];
        packet.get(at + Packet.BODY, descriptor);
        peerWindows.offered(Objects.requireNonNull(link), (int) subject, descriptor);
      }
      case Packet.WITHDRAWAL -> peerWindows.withdrawn((int) subject, (flags & Packet.CONFIRM) != 0);
      case Packet.CONFIRMATION -> windows.confirmed((int) subject);
      default -> throw new Violation("a packet of kind " + packet.get(at + Packet.KIND));
    }
    changed();
  }

  /**
   * Sends and reads all that the link takes now.
   *
   * @throws RdmaException if the link is of no use to this channel
   */
  public void step() {
    inbox.step();
    sends.yieldIfContended();
    Link current = link;
    if (current != null && started) {
      while (transmit(current)) {}
      if (knowsWindows && !readsHeld) {
        reads.post(current);
      }
    }
  }

  /** Sends the most pressing packet, or returns false if none can go. */
  private boolean transmit(Link on) {
    boolean confirms = peerWindows.owesConfirmation();
    boolean announces = !confirms && windows.canAnnounce(on);
    boolean flows = heard && !peerPaused;
    long unsent = flows ? sends.unsentBytes() : 0;
    boolean urgent =
        confirms || announces || receives.owesHeader() || (flows && sends.owesFinish());
    if ((!urgent && unsent == 0) || (!confirms && !announces && windows.hasNews())) {
      return false;
    }
    int at = on.claimPacket(urgent || unsent >= Channel.MAX_EAGER_BYTES);
    if (at == Link.NO_PACKET) {
      return false;
    }
    ByteBuffer packet = on.packets();
    int body = 0;
    if (confirms) {
      Packet.describe(packet, at, Packet.CONFIRMATION, 0, peerWindows.takeConfirmation());
    } else if (announces) {
      body = windows.announce(on, packet, at);
    } else {
      body = sends.fill(packet, at, flows);
    }
    receives.stamp(packet, at, sends.wantsAnswer() && !peerPaused ? Packet.ANSWER : 0);
    on.send(at, Packet.BODY + body);
    return true;
  }
}
