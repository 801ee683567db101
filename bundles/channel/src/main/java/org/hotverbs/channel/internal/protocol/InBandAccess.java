package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * Windows and large messages on a link that carries their bytes itself: between its packets on TCP,
 * and in them on a queue pair that is sealed. Large messages are pushed, as far as their receiver
 * says that it has room. The link never holds on to anybody's memory: it asks for a place each time
 * that bytes come.
 */
public final class InBandAccess implements RemoteAccess {
  /** No more bytes come in one piece, so that frames and packets get their turn. */
  public static final int MAX_PIECE_BYTES = RemoteReads.PIECE_BYTES;

  /**
   * In place of a position: these bytes answer the oldest read. With none, its window was closed.
   */
  public static final long ANSWER = -1;

  /** Answers come in order, so a short read waits behind so much, unless the path holds more. */
  private static final int MIN_BYTES_ASKED = 4 << 20;

  private static final int NO_ROOM = -1;
  private static final long NOTHING = -1;
  private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

  private final ChannelProtocol protocol;
  private final Link link;
  private final Responder responder;

  /** How much of the peer's oldest read has been answered, and how much of this end's. */
  private int answerSent;

  private int answerTaken;
  private long wantedByPeer;

  private int reads;
  private int bytesAsked;
  private long wantedAsTold;

  /** The position that the peer's push has reached, and where it was last asked to go back to. */
  private long pushedTo;

  private long resendAskedFrom = NOTHING;

  // The piece that is coming in.
  private long piecePosition;

  private int pieceDone;

  InBandAccess(ChannelProtocol protocol, Link link) {
    this.protocol = protocol;
    responder = protocol.responder;
    this.link = link;
  }

  @Override
  public boolean read(Region into, int intoOffset, int length, int key, int offset) {
    into.view(intoOffset, length); // Throws if the memory was closed.
    if (reads == Responder.MAX_REQUESTS
        || bytesAsked >= Math.max(MIN_BYTES_ASKED, protocol.pathBytesIn())) {
      return false;
    }
    int at = link.claimPacket(true);
    if (at == Link.NO_PACKET) {
      return false;
    }
    protocol.sendRequest(link, at, Packet.READ, key, offset, length);
    reads++;
    bytesAsked += length;
    return true;
  }

  @Override
  public boolean pull(Region into, int intoOffset, int length, long position) {
    return false;
  }

  /**
   * Notes that so many bytes follow.
   *
   * @throws Violation if the peer may not send them
   */
  public void beginPiece(long position, int length) {
    boolean answers = position == ANSWER;
    if (answers
        ? reads == 0 || length < 0 || length > protocol.reads.oldestPieceBytes() - answerTaken
        : position < 0 || length < 1 || length > MAX_PIECE_BYTES) {
      throw new Violation(
          "bytes that were not asked for: position=" + position + " length=" + length);
    }
    piecePosition = position;

    pieceDone = 0;
    if (!answers) {
      resendAskedFrom = position == resendAskedFrom ? NOTHING : resendAskedFrom;
      protocol.inbox.step(); // Their record may have come just before them.
    } else if (length == 0) {
      endRead(true);
    }
  }

  /** Returns the memory for at most so many of the piece's next bytes, or null to drop so many. */
  public @Nullable ByteBuffer place(int most) {
    if (piecePosition == ANSWER) {
      return protocol.reads.placeInOldestPiece(answerTaken, most);
    }
    return protocol.mayFillReads() && protocol.reads.awaitedPosition() == piecePosition + pieceDone
        ? protocol.reads.placeForPayload(most)
        : null;
  }

  /** Notes that some bytes of the piece have been put in their place, or dropped. */
  public void took(int bytes, boolean placed) {
    pieceDone += bytes;
    if (piecePosition != ANSWER) {
      pushedTo = piecePosition + pieceDone;
      if (placed) {
        protocol.reads.payloadArrived(bytes);
      }
    } else {
      answerTaken += bytes;
      if (answerTaken == protocol.reads.oldestPieceBytes()) {
        endRead(false);
      }
    }
    protocol.changed();
  }

  void peerWants(long position) {
    wantedByPeer = position;
  }

  /** Takes a packet of the kind {@link Packet#BYTES}. */
  void bytesArrived(ByteBuffer packet, int at, int packetLength) {
    int end = at + packetLength;
    beginPiece(packet.getLong(at + Packet.SUBJECT), packetLength - Packet.BODY);
    for (int from = at + Packet.BODY; from < end; ) {
      ByteBuffer place = place(end - from);
      int bytes = place == null ? end - from : place.remaining();
      if (place != null) {
        place.put(place.position(), packet, from, bytes);
      }
      took(bytes, place != null);
      from += bytes;
    }
  }

  /** Returns the position up to which the peer may push, which a packet is about to tell it. */
  long tellWanted() {
    wantedAsTold = wanted();
    return wantedAsTold;
  }

  /** Returns whether the peer is held up, or soon will be, by an old word on the room here. */
  boolean owesWanted() {
    long more = wanted() - wantedAsTold;
    return more > 0
        && (protocol.reads.messagesEnd() > wantedAsTold
            || more >= wantedAsTold - protocol.reads.messagesEnd());
  }

  /** Asks for what was dropped, and sends answers and payload in turns while the link has room. */
  @Override
  public void serve() {
    askForResend();
    for (boolean more = true; more; ) {
      more = answer();
      more |= push();
    }
  }

  private long wanted() {
    if (!protocol.mayFillReads()) {
      return 0;
    }
    return protocol.reads.messagesEnd()
        + (protocol.receives.isPaused() ? 0 : protocol.inbox.roomAhead());
  }

  private void askForResend() {
    long awaited = protocol.reads.awaitedPosition();
    if (awaited >= 0
        && awaited < pushedTo
        && awaited != resendAskedFrom
        && protocol.mayFillReads()) {
      int at = link.claimPacket(true);
      if (at != Link.NO_PACKET) {
        Packet.describe(link.packets(), at, Packet.RESEND, 0, awaited);
        protocol.send(link, at, 0);
        resendAskedFrom = awaited;
      }
    }
  }

  private boolean answer() {
    if (!responder.hasRequest()) {
      return false;
    }
    Region from = responder.source();
    int sent =
        send(
            ANSWER,
            from == null
                ? NO_BYTES
                : from.view(responder.offset() + answerSent, responder.length() - answerSent));
    if (sent == NO_ROOM) {
      return false;
    }
    answerSent += sent;
    if (from == null || answerSent == responder.length()) {
      answerSent = 0;
      responder.answered();
    }
    return true;
  }

  private boolean push() {
    LargeMessages large = protocol.sends.large;
    LargeMessages.Entry message = large.nextToPush();
    if (message == null
        || message.end() > wantedByPeer
        || !protocol.sends.hasTransmitted(message.recordEnd)) {
      return false;
    }
    Region region = protocol.memoryOf(message);
    int done = (int) (large.pushed() - message.position);
    int length = Math.min(MAX_PIECE_BYTES, message.length - done);
    int sent =
        region == null ? NO_ROOM : send(large.pushed(), region.view(message.offset + done, length));
    if (sent == NO_ROOM) {
      return false;
    }
    large.pushedTo(large.pushed() + sent);
    return true;
  }

  /** Sends as many of the bytes as the link takes at once, and returns their number. */
  private int send(long position, ByteBuffer bytes) {
    int length = bytes.remaining();
    if (link instanceof StreamLink stream) {
      if (!stream.hasRoom()) {
        return NO_ROOM;
      }
      stream.sendBytes(position, bytes);
      return length;
    }
    int at = link.claimPacket(true);
    if (at == Link.NO_PACKET) {
      return NO_ROOM;
    }
    length = Math.min(length, Channel.MAX_EAGER_BYTES);
    Packet.describe(link.packets(), at, Packet.BYTES, 0, position);
    link.packets().put(at + Packet.BODY, bytes, bytes.position(), length);
    protocol.send(link, at, length);
    return length;
  }

  private void endRead(boolean denied) {
    reads--;
    answerTaken = 0;
    bytesAsked -= protocol.reads.oldestPieceBytes();
    protocol.reads.retire(denied);
    protocol.changed();
  }
}
