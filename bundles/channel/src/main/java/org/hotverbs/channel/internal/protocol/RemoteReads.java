package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A channel's reads of the peer's windows and large messages. They are cut into pieces, and their
 * queues take turns by the piece. A new link takes up each read where the last one left it.
 */
public final class RemoteReads {
  /** Which other reads a read ends after. */
  public enum Order {
    /** Earlier large messages. */
    MESSAGE,
    /** Earlier ordered reads. */
    ORDERED,
    UNORDERED
  }

  public static final int PIECE_BYTES = 256 << 10;

  /**
   * The queue of unordered reads that have several pieces. Those take turns with each other too.
   */
  private static final int LONG_UNORDERED = Order.values().length;

  private static final int QUEUES = LONG_UNORDERED + 1;

  private static final int MAX_SPARE_READS = 128;

  private final PeerWindows windows;
  private final Queue[] queues = new Queue[QUEUES];

  /** What has been asked for, oldest first. */
  private final LinkedQueue<Piece> posted = new LinkedQueue<>();

  // Nothing is allocated once a change has begun, so a full heap cannot leave one half done.
  private final LinkedQueue<Read> spareReads = new LinkedQueue<>();
  private final LinkedQueue<Piece> sparePieces = new LinkedQueue<>();
  private int pieceBytes = PIECE_BYTES;
  private int unfinished;
  private int turn;
  private long progress;
  private long bytesRead;

  /** The position in the payload up to which large messages have been given a place. */
  private long messagesEnd;

  RemoteReads(PeerWindows windows) {
    this.windows = windows;
  }

  /** Adds the read of a large message's first bytes. The message has a place in the payload too. */
  public void addMessage(
      long position, int wholeLength, Region into, int intoOffset, int length, Outcome outcome) {
    add(Order.MESSAGE, 0, position, into, intoOffset, length, outcome);
    messagesEnd = position + wholeLength;
  }

  public void add(
      Order order, int key, long offset, Region into, int intoOffset, int length, Outcome outcome) {
    int index = order == Order.UNORDERED && length > PIECE_BYTES ? LONG_UNORDERED : order.ordinal();
    if (queues[index] == null) {
      queues[index] = new Queue();
    }
    boolean offered = order != Order.MESSAGE && windows.lengthOf(key) != PeerWindows.NOT_OFFERED;
    Read read = spareReads.isEmpty() ? new Read() : Objects.requireNonNull(spareReads.poll());
    read.queue = index;
    read.key = key;
    read.offset = offset;
    read.into = into;
    read.intoOffset = intoOffset;
    read.length = length;
    read.asked = 0;
    read.done = 0;
    read.wasOffered = offered;
    read.outcome = outcome;
    read.failure = null;
    queues[index].waiting.add(read.node);
    unfinished++;
  }

  /** Sets how much one request asks for. None may be under way. */
  void setPieceBytes(int bytes) {
    pieceBytes = bytes;
  }

  int pieceBytes() {
    return pieceBytes;
  }

  void post(RemoteAccess link) {
    for (int idle = 0; idle < QUEUES && unfinished > 0; ) {
      int index = (turn + idle) % QUEUES;
      Queue queue = queues[index];
      if (queue != null && !queue.waiting.isEmpty() && advance(queue, link)) {
        turn = index + 1;
        idle = 0;
      } else {
        idle++;
      }
    }
  }

  /** Posts a piece of the queue's first read, or ends that read. Returns false if it must wait. */
  private boolean advance(Queue queue, RemoteAccess link) {
    Read read = Objects.requireNonNull(queue.waiting.peek());
    RdmaException refusal = null;
    try {
      check(read);
      if (read.length > 0) {
        return postPiece(queue, read, link);
      }
    } catch (RdmaException e) {
      refusal = e;
    }
    if (read.asked > read.done || (read.queue <= Order.ORDERED.ordinal() && queue.pieces > 0)) {
      return false; // It ends in its turn, and when the device has let go of its memory.
    }
    finish(read, refusal);
    return true;
  }

  private boolean postPiece(Queue queue, Read read, RemoteAccess link) {
    int length = Math.min(pieceBytes, read.length - read.asked);
    if (sparePieces.isEmpty()) {
      sparePieces.add(new Piece().node);
    }
    Region into = Objects.requireNonNull(read.into);
    int intoOffset = read.intoOffset + read.asked;
    long from = read.offset + read.asked;
    boolean asked =
        read.queue == Order.MESSAGE.ordinal()
            ? link.pull(into, intoOffset, length, from)
            : link.read(into, intoOffset, length, read.key, (int) from);
    if (!asked) {
      return false;
    }
    Piece piece = Objects.requireNonNull(sparePieces.poll());
    piece.read = read;

    posted.add(piece.node);
    read.asked += length;
    queue.pieces++;

    if (read.asked == read.length) {
      read.node.remove();
    } else if (read.queue == LONG_UNORDERED) {
      queue.waiting.rotate();
    }
    return true;
  }

  /** Ends the oldest piece. If it was denied, its read fails once all its pieces have ended. */
  void retire(boolean denied) {
    Piece piece = Objects.requireNonNull(posted.poll());
    Read read = Objects.requireNonNull(piece.read);

    sparePieces.add(piece.node);

    queues[read.queue].pieces--;
    int bytes = Math.min(pieceBytes, read.length - read.done);
    read.done += bytes;
    bytesRead += bytes;
    progress++;
    if (denied) {
      read.failure = withdrawn(read);
    }
    if (read.done == read.length) {
      finish(read, read.failure);
    }
  }

  /** Returns the length of the oldest piece, or 0 if none is under way. */
  int oldestPieceBytes() {
    Piece piece = posted.peek();
    Read read = piece == null ? null : piece.read;
    return read == null ? 0 : Math.min(pieceBytes, read.length - read.done);
  }

  /** Returns the memory for a range of the oldest piece, or null if that has been closed. */
  @Nullable ByteBuffer placeInOldestPiece(int offset, int length) {
    Read read = Objects.requireNonNull(Objects.requireNonNull(posted.peek()).read);
    return place(read, read.done + offset, length);
  }

  long messagesEnd() {
    return messagesEnd;
  }

  /** Returns the position of the payload's next byte that has a place, or -1 if none has. */
  long awaitedPosition() {
    Read read = firstMessage();
    return read == null ? -1 : read.offset + read.done;
  }

  /** Returns the memory for at most so many bytes from the awaited position on. */
  @Nullable ByteBuffer placeForPayload(int most) {
    Read read = Objects.requireNonNull(firstMessage());
    return place(read, read.done, Math.min(most, read.length - read.done));
  }

  void payloadArrived(int bytes) {
    Read read = Objects.requireNonNull(firstMessage());
    read.done += bytes;
    read.asked = read.done;
    progress++;
    if (read.done == read.length) {
      finish(read, null);
    }
  }

  /** A read into memory that has been closed fails, as it would on a device. */
  private @Nullable ByteBuffer place(Read read, int offset, int length) {
    try {
      return Objects.requireNonNull(read.into).view(read.intoOffset + offset, length);
    } catch (RdmaException closed) {
      read.failure = closed;
      return null;
    }
  }

  private @Nullable Read firstMessage() {
    Queue queue = queues[Order.MESSAGE.ordinal()];
    return queue == null ? null : queue.waiting.peek();
  }

  boolean isIdle() {
    return unfinished == 0;
  }

  /** Returns how many bytes of windows have been read. */
  public long bytesRead() {
    return bytesRead;
  }

  long progress() {
    return progress;
  }

  /** Puts back what was under way, and returns whether there was any. */
  boolean linkLost() {
    boolean any = !posted.isEmpty();
    List<Piece> pieces = posted.toList();
    for (int i = pieces.size() - 1; i >= 0; i--) {
      Read read = Objects.requireNonNull(pieces.get(i).read);
      Queue queue = queues[read.queue];
      if (!read.node.isQueued()) {
        queue.waiting.addFirst(read.node);
      }
      read.asked = read.done;
      queue.pieces = 0;
      pieces.get(i).node.remove();
    }
    return any;
  }

  void failAll(RdmaException cause) {
    for (Queue queue : queues) {
      while (queue != null && !queue.waiting.isEmpty()) {
        finish(Objects.requireNonNull(queue.waiting.peek()), cause);
      }
    }
  }

  private void check(Read read) {
    if (read.failure != null) {
      throw read.failure;
    } else if (read.queue == Order.MESSAGE.ordinal()) {
      return;
    }
    int windowLength = windows.lengthOf(read.key);
    if (windowLength == PeerWindows.NOT_OFFERED && read.wasOffered) {
      throw withdrawn(read);
    } else if (read.offset < 0 || read.offset > (long) windowLength - read.length) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the peer does not offer these bytes: key="
              + read.key
              + " offset="
              + read.offset
              + " length="
              + read.length);
    }
    read.wasOffered = true;
  }

  private static RdmaException withdrawn(Read read) {
    return new RdmaException(
        RdmaException.Kind.WITHDRAWN,
        read.queue == Order.MESSAGE.ordinal()
            ? "the peer no longer has it"
            : "the peer closed the window before the read had ended: key=" + read.key);
  }

  private void finish(Read read, @Nullable RdmaException failure) {
    Outcome outcome = Objects.requireNonNull(read.outcome);
    read.into = null;
    read.outcome = null;
    unfinished--;
    read.node.remove();
    if (spareReads.size() < MAX_SPARE_READS) {
      spareReads.add(read.node);
    }
    outcome.ended(failure);
  }

  private static final class Queue {
    /** The reads that have pieces left to post. */
    final LinkedQueue<Read> waiting = new LinkedQueue<>();

    int pieces;
  }

  private static final class Piece {
    final LinkedQueue.Node<Piece> node = new LinkedQueue.Node<>(this);
    @Nullable Read read;
  }

  private static final class Read {
    final LinkedQueue.Node<Read> node = new LinkedQueue.Node<>(this);
    int queue;
    int key;

    /** In the window, or for a message in the payload. */
    long offset;

    @Nullable Region into;
    int intoOffset;
    int length;
    int asked;
    int done;
    boolean wasOffered;
    @Nullable RdmaException failure;
    @Nullable Outcome outcome;
  }
}
