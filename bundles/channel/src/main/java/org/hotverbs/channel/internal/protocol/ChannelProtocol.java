package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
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
  public final OpenWindows windows;
  public final RemoteReads reads;
  public final Inbox inbox;

  final Responder responder = new Responder(this);

  private final PeerWindows peerWindows = new PeerWindows();
  private final Runnable changed;
  private final Consumer<String> fail;
  private @Nullable Link link;
  private @Nullable RemoteAccess access;

  // One of these is the same object.
  private @Nullable InBandAccess inBand;
  private @Nullable BulkAccess bulk;

  /** How many bytes the path holds in each direction, as far as that has been needed. */
  private int pathBytesOut = 1;

  private int pathBytesIn = 1;

  /** A packet has come over this link, and told where the peer's stream stands. */
  private boolean heard;

  private boolean knowsWindows;
  private boolean peerPaused;

  /** A lost link may still write into the memory of reads. */
  private boolean readsHeld;

  /**
   * Makes a protocol that runs {@code changed} whenever it needs a step, and {@code fail} if the
   * channel cannot go on.
   */
  public ChannelProtocol(
      ConnectionParameters limits,
      Budget sendBudget,
      Function<ChannelProtocol, Inbox> newInbox,
      Runnable changed,
      Consumer<String> fail) {
    this.changed = changed;
    this.fail = fail;
    windows = new OpenWindows(responder);
    sends = new SendStream(this, sendBudget);
    receives = new ReceiveStream(limits, changed);
    reads = new RemoteReads(peerWindows);
    inbox = newInbox.apply(this);
  }

  public void changed() {
    changed.run();
  }

  /**
   * Takes a link that both ends are ready to use. With no bulk queue, it carries all bytes itself.
   */
  public void attach(Link next, @Nullable BulkQueue queue, int peerCreditBytes) {
    bulk = queue == null ? null : new BulkAccess(this, next, queue);
    inBand = queue == null ? new InBandAccess(this, next) : null;
    access = queue == null ? inBand : bulk;
    reads.setPieceBytes(queue == null ? RemoteReads.PIECE_BYTES : queue.maxBytes());
    link = next;
    heard = sends.messageBytes() == 0 && sends.isDelivered();
    sends.grant(peerCreditBytes);
    sends.rewind();
    sends.large.rewind(0);
    fitStaging();
    receives.oweHeader();
  }

  /** Returns where the bytes that follow packets go, unless the link has a bulk queue. */
  public @Nullable InBandAccess inBand() {
    return inBand;
  }

  /** Lets large messages and reads fill a path that holds so many bytes in each direction. */
  public void fitTo(int bytesOut, int bytesIn) {
    pathBytesOut = Math.max(1, bytesOut);
    pathBytesIn = Math.max(1, bytesIn);
    fitStaging();
  }

  /** Forgets the link. Reads that were under way on it wait for {@link #linksStopped}. */
  public void detach() {
    boolean deviceWrites = inBand == null;
    link = null;
    access = null;
    inBand = null;
    bulk = null;
    heard = false;
    knowsWindows = false;
    readsHeld |= reads.linkLost() && deviceWrites;
    peerWindows.linkLost();
    windows.linkLost();
    responder.linkLost();
  }

  /** Notes that no link that was lost touches memory any more. */
  public void linksStopped() {
    readsHeld = false;
    responder.linksStopped();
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
      return register(staging.region());
    } catch (RdmaException e) {
      staging.trim();
      throw e;
    }
  }

  /**
   * Returns whether memory is ready for the link, if there is one.
   *
   * @throws RdmaException if the device has refused it
   */
  public boolean register(Region region) {
    return bulk == null || bulk.queue.register(region);
  }

  /**
   * Notes that the bulk queue has filled its oldest receive with so many bytes.
   *
   * @throws Violation if that is neither the whole answer nor a denial
   */
  public void answerArrived(int length) {
    if (length != 0 && length != reads.oldestPieceBytes()) {
      throw new Violation("an answer of a wrong size: length=" + length);
    }
    reads.retire(length == 0);
    changed();
  }

  /** Notes that the bulk queue has finished its oldest send. */
  public void answerLeft() {
    responder.answerLeft();
    changed();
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

  /** Returns how many bytes of large messages are on their way out, or have just come in. */
  public long bulkBytes() {
    return sends.large.unpulledBytes() + receives.lastLargeBytes();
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
    if (inBand != null) {
      inBand.peerWants(packet.getLong(at + Packet.WANTED));
    }
    peerPaused = (flags & Packet.PAUSED) != 0;
    if ((flags & Packet.ANSWER) != 0) {
      receives.oweHeader();
    }
    receives.setPrompt(inBand == null || (flags & Packet.PROMPT) != 0);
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
      case Packet.OFFER -> peerWindows.offered(packet, at, length);
      case Packet.WITHDRAWAL -> peerWindows.withdrawn((int) subject);
      case Packet.READ -> responder.requested(packet, at, length, reads.pieceBytes());
      case Packet.PULL -> {
        if (bulk == null) {
          throw new Violation("a request for a message on a link that pushes them");
        }
        responder.requested(packet, at, length, reads.pieceBytes());
      }
      case Packet.BYTES -> requireInBand().bytesArrived(packet, at, length);
      case Packet.RESEND -> {
        requireInBand();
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
    if (knowsWindows && !readsHeld) {
      reads.post(reader);
    }
    // Owing it anew would ask for step after step while the link is full.
    if (inBand != null && !receives.owesHeader() && inBand.owesWanted()) {
      receives.oweHeader();
    }
    while (transmit(current)) {}
    reader.serve();
  }

  int pathBytesIn() {
    return pathBytesIn;
  }

  boolean mayFillReads() {
    return !readsHeld;
  }

  /**
   * Returns where a large message lies, or fails the channel if the application has closed that.
   */
  @Nullable Region memoryOf(LargeMessages.Entry message) {
    Region region = Objects.requireNonNull(message.region);
    if (region.isOpen()) {
      return region;
    }
    fail.accept("the memory of a large message was closed before the peer had it");
    return null;
  }

  void sendRequest(Link on, int at, byte kind, long subject, int offset, int length) {
    Packet.describe(on.packets(), at, kind, 0, subject);
    on.packets().putInt(at + Packet.BODY, offset).putInt(at + Packet.BODY + Integer.BYTES, length);
    send(on, at, Responder.REQUEST_BYTES);
  }

  /** Completes the header of a packet that has been described, and sends it. */
  void send(Link on, int at, int bodyBytes) {
    ByteBuffer packet = on.packets();
    receives.stamp(
        packet,
        at,
        (sends.wantsAnswer() && !peerPaused ? Packet.ANSWER : 0)
            | (sends.awaitsPull() ? Packet.PROMPT : 0));
    packet.putLong(at + Packet.WANTED, inBand == null ? 0 : inBand.tellWanted());
    on.send(at, Packet.BODY + bodyBytes);
  }

  private void fitStaging() {
    int most = bulk == null ? Integer.MAX_VALUE : bulk.queue.maxStagingBytes();
    sends.fitTo(inBand == null ? 0 : pathBytesOut, most);
    inbox.fitTo(inBand == null ? 0 : pathBytesIn, most);
  }

  private InBandAccess requireInBand() {
    if (inBand == null) {
      throw new Violation("bytes in packets, on a link that has a bulk queue");
    }
    return inBand;
  }

  /** Sends the most pressing packet, or returns false if none can go. */
  private boolean transmit(Link on) {
    boolean announces = windows.hasNews();
    boolean flows = heard && !peerPaused;
    long unsent = flows ? sends.unsentBytes() : 0;
    boolean urgent = announces || receives.owesHeader() || (flows && sends.owesFinish());
    if (!urgent && unsent == 0) {
      return false;
    }
    int at = on.claimPacket(urgent || unsent >= Channel.MAX_EAGER_BYTES);
    if (at == Link.NO_PACKET) {
      return false;
    }
    ByteBuffer packet = on.packets();
    send(
        on,
        at,
        announces
            ? windows.announce(packet, at)
            : sends.fill(packet, at, on.maxPacketBytes(), flows));
    return true;
  }
}
