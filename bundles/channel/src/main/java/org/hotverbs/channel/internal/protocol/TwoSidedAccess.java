package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * Windows and large messages on one {@link TwoSidedLink}. A read is a request that the peer
 * answers. Large messages are pushed, as far as their receiver says that it has room. The link
 * never holds on to anybody's memory: it asks for a place each time that bytes come.
 */
public final class TwoSidedAccess implements RemoteAccess {
  /** No more bytes come in one piece, so that frames and packets get their turn. */
  public static final int MAX_PIECE_BYTES = RemoteReads.PIECE_BYTES;

  private static final int MAX_READS = 256;

  /** Answers come in order, so a short read waits behind so much, unless the path holds more. */
  private static final int MIN_BYTES_ASKED = 4 << 20;

  private static final int REQUEST_BYTES = 2 * Integer.BYTES;
  private static final int REQUEST_FIELDS = 3;
  private static final long NOTHING = -1;
  private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

  private record Window(int key, long length) implements PeerWindow {
    @Override
    public void close() {}
  }

  private final ChannelProtocol protocol;
  private final TwoSidedLink link;

  /** The peer's reads that have yet to be answered: a ring of keys, offsets and lengths. */
  private int[] requests = new int[0];

  private long requestsAdded;
  private long requestsServed;
  private long wantedByPeer;

  private int reads;
  private int bytesAsked;
  private long wantedAsTold;

  /** The position that the peer's push has reached, and where it was last asked to go back to. */
  private long pushedTo;

  private long resendAskedFrom = NOTHING;

  // The piece that is coming in.
  private long piecePosition;
  private int pieceLength;
  private int pieceDone;

  TwoSidedAccess(ChannelProtocol protocol, TwoSidedLink link) {
    this.protocol = protocol;
    this.link = link;
  }

  @Override
  public boolean register(Region region) {
    return true;
  }

  @Override
  public byte[] descriptor(Region region) {
    return ByteBuffer.allocate(Integer.BYTES).putInt(region.length()).array();
  }

  @Override
  public PeerWindow importWindow(int key, byte[] descriptor) {
    if (descriptor.length != Integer.BYTES) {
      throw new IllegalArgumentException("its descriptor has " + descriptor.length + " bytes");
    }
    return new Window(key, ByteBuffer.wrap(descriptor).getInt());
  }

  @Override
  public boolean read(Region into, int intoOffset, int length, PeerWindow from, long offset) {
    into.view(intoOffset, length); // Throws if the memory was closed.
    if (reads == MAX_READS || bytesAsked >= Math.max(MIN_BYTES_ASKED, protocol.pathBytesIn())) {
      return false;
    }
    int at = link.claimPacket(true);
    if (at == Link.NO_PACKET) {
      return false;
    }
    Packet.describe(link.packets(), at, Packet.READ, 0, ((Window) from).key);
    link.packets()
        .putInt(at + Packet.BODY, (int) offset)
        .putInt(at + Packet.BODY + Integer.BYTES, length);
    protocol.send(link, at, REQUEST_BYTES);
    reads++;
    bytesAsked += length;
    return true;
  }

  /**
   * Notes that so many bytes follow.
   *
   * @throws Violation if the peer may not send them
   */
  public void beginPiece(long position, int length) {
    boolean answers = position == TwoSidedLink.ANSWER;
    if (answers
        ? reads == 0 || (length != 0 && length != protocol.reads.oldestPieceBytes())
        : position < 0 || length < 1 || length > MAX_PIECE_BYTES) {
      throw new Violation(
          "bytes that were not asked for: position=" + position + " length=" + length);
    }
    piecePosition = position;
    pieceLength = length;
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
    if (piecePosition == TwoSidedLink.ANSWER) {
      return protocol.reads.placeInOldestPiece(pieceDone, most);
    }
    return protocol.mayFillReads() && protocol.reads.awaitedPosition() == piecePosition + pieceDone
        ? protocol.reads.placeForPayload(most)
        : null;
  }

  /** Notes that some bytes of the piece have been put in their place, or dropped. */
  public void took(int bytes, boolean placed) {
    pieceDone += bytes;
    if (piecePosition != TwoSidedLink.ANSWER) {
      pushedTo = piecePosition + pieceDone;
      if (placed) {
        protocol.reads.payloadArrived(bytes);
      }
    } else if (pieceDone == pieceLength) {
      endRead(false);
    }
    protocol.changed();
  }

  void peerWants(long position) {
    wantedByPeer = position;
  }

  void requested(int key, ByteBuffer packet, int body, int bodyLength) {
    if (bodyLength != REQUEST_BYTES || requestsAdded - requestsServed == MAX_READS) {
      throw new Violation("too many reads, or a damaged one");
    }
    if (requests.length == 0) {
      requests = new int[REQUEST_FIELDS * MAX_READS];
    }
    int slot = slotOf(requestsAdded);
    int offset = packet.getInt(body);
    int length = packet.getInt(body + Integer.BYTES);
    Region region = protocol.windows.region(key);
    if (offset < 0
        || length < 1
        || length > MAX_PIECE_BYTES
        || (region != null && offset > region.length() - length)) {
      throw new Violation("a read outside its window: offset=" + offset + " length=" + length);
    }
    // A window that opens later under this key was not meant.
    requests[slot] = key;
    requests[slot + 1] = offset;
    requests[slot + 2] = region == null ? 0 : length;
    requestsAdded++;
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
  void step() {
    askForResend();
    boolean more = true;
    while (more && link.hasRoom()) {
      more = answer();
      more |= link.hasRoom() && push();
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
    if (requestsServed == requestsAdded) {
      return false;
    }
    int slot = slotOf(requestsServed);
    Region region = protocol.windows.region(requests[slot]);
    int length = requests[slot + 2];
    link.sendBytes(
        TwoSidedLink.ANSWER,
        region == null || length == 0 ? NO_BYTES : region.view(requests[slot + 1], length));
    requestsServed++;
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
    Region region = protocol.windows.region(message.key);
    if (region == null) {
      return false; // Its memory was closed, and the peer fails the channel when it hears of that.
    }
    int done = (int) (large.pushed() - message.position);
    int length = Math.min(MAX_PIECE_BYTES, message.length - done);
    link.sendBytes(large.pushed(), region.view(message.offset + done, length));
    large.pushedTo(large.pushed() + length);
    return true;
  }

  private void endRead(boolean denied) {
    reads--;
    bytesAsked -= protocol.reads.oldestPieceBytes();
    protocol.reads.retire(denied);
    protocol.changed();
  }

  private static int slotOf(long request) {
    return REQUEST_FIELDS * (int) (request % MAX_READS);
  }
}
