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
  private @Nullable RemoteAccess access;

  /** The same object, on a link that cannot read. */
  private @Nullable TwoSidedAccess twoSided;

  /** How many bytes the path holds in each direction, as far as that has been needed. */
  private int pathBytesOut = 1;

  private int pathBytesIn = 1;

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

  /** Takes a link that both ends are ready to use. */
  public void attach(Link next, int peerCreditBytes) {
    twoSided = next instanceof TwoSidedLink bytes ? new TwoSidedAccess(this, bytes) : null;
    access = twoSided != null ? twoSided : (RemoteAccess) next;
    link = next;
    heard = sends.messageBytes() == 0 && sends.isDelivered();
    sends.grant(peerCreditBytes);
    sends.rewind();
    sends.large.rewind(0);
    fitStaging();
    receives.oweHeader();
  }

  /** Returns where the bytes that follow packets go, if the link cannot read. */
  public @Nullable TwoSidedAccess twoSided() {
    return twoSided;
  }

  /** Lets large messages and reads fill a path that holds so many bytes in each direction. */
  public void fitTo(int bytesOut, int bytesIn) {
    pathBytesOut = Math.max(1, bytesOut);
    pathBytesIn = Math.max(1, bytesIn);
    fitStaging();
  }

  /** Forgets the link. Reads that were under way on it wait for {@link #linksStopped}. */
  public void detach() {
    boolean deviceWrites = twoSided == null;
    link = null;
    access = null;
    twoSided = null;
    heard = false;
    knowsWindows = false;
    readsHeld |= reads.linkLost() && deviceWrites;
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
      return access == null || access.register(staging.region());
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
    heard = true;
    int flags = packet.get(at + Packet.FLAGS);
    sends.acknowledge(packet.getLong(at + Packet.RECEIVED), packet.getLong(at + Packet.PULLED));
    sends.credit(
        packet.getLong(at + Packet.CONSUMED),
        packet.getChar(at + Packet.MORE_CREDIT) * Packet.CREDIT_UNIT);
    if (twoSided != null) {
      twoSided.peerWants(packet.getLong(at + Packet.WANTED));
    }
    peerPaused = (flags & Packet.PAUSED) != 0;
    if ((flags & Packet.ANSWER) != 0) {
      receives.oweHeader();
    }
    receives.setPrompt(twoSided == null || (flags & Packet.PROMPT) != 0);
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
        peerWindows.offered(Objects.requireNonNull(access), (int) subject, descriptor);
      }
      case Packet.WITHDRAWAL -> peerWindows.withdrawn((int) subject, (flags & Packet.CONFIRM) != 0);
      case Packet.CONFIRMATION -> windows.confirmed((int) subject);
      case Packet.READ ->
          requireTwoSided()
              .requested((int) subject, packet, at + Packet.BODY, length - Packet.BODY);
      case Packet.RESEND -> {
        requireTwoSided();
        sends.large.rewind(subject);
      }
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
    RemoteAccess reader = access;
    if (current == null || reader == null) {
      return;
    }
    if (knowsWindows && !readsHeld && twoSided != null) {
      reads.post(reader, true);
    }
    if (twoSided != null && twoSided.owesWanted()) {
      receives.oweHeader();
    }
    while (transmit(current, reader)) {}
    if (twoSided != null) {
      twoSided.step();
    } else if (knowsWindows && !readsHeld) {
      reads.post(reader, false);
    }
  }

  int pathBytesIn() {
    return pathBytesIn;
  }

  boolean mayFillReads() {
    return !readsHeld;
  }

  /** Completes the header of a packet that has been described, and sends it. */
  void send(Link on, int at, int bodyBytes) {
    ByteBuffer packet = on.packets();
    receives.stamp(
        packet,
        at,
        (sends.wantsAnswer() && !peerPaused ? Packet.ANSWER : 0)
            | (sends.awaitsPull() ? Packet.PROMPT : 0));
    packet.putLong(at + Packet.WANTED, twoSided == null ? 0 : twoSided.tellWanted());
    on.send(at, Packet.BODY + bodyBytes);
  }

  private void fitStaging() {
    int most = link == null ? Integer.MAX_VALUE : link.maxStagingBytes();
    sends.fitTo(twoSided == null ? 0 : pathBytesOut, most);
    inbox.fitTo(twoSided == null ? 0 : pathBytesIn, most);
  }

  private TwoSidedAccess requireTwoSided() {
    if (twoSided == null) {
      throw new Violation("a request for bytes on a link that can read them");
    }
    return twoSided;
  }

  /** Sends the most pressing packet, or returns false if none can go. */
  private boolean transmit(Link on, RemoteAccess reader) {
    boolean confirms = peerWindows.owesConfirmation();
    boolean announces = !confirms && windows.canAnnounce(reader);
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
      body = windows.announce(reader, packet, at);
    } else {
      body = sends.fill(packet, at, on.maxPacketBytes(), flows);
    }
    send(on, at, body);
    return true;
  }
}
