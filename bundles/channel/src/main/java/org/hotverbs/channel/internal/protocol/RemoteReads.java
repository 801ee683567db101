package org.hotverbs.channel.internal.protocol;

import java.util.List;
import java.util.Objects;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A channel's reads from the peer's windows. They are cut into pieces, and their queues take turns
 * by the piece. A new link takes up each read where the last one left it.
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

  static final int PIECE_BYTES = 256 << 10;

  /**
   * The queue of unordered reads that have several pieces. Those take turns with each other too.
   */
  private static final int LONG_UNORDERED = Order.values().length;

  private static final int QUEUES = LONG_UNORDERED + 1;

  private static final int MAX_SPARE_READS = 128;

  private final PeerWindows windows;
  private final Queue[] queues = new Queue[QUEUES];

  /** What the device has, oldest first. */
  private final LinkedQueue<Piece> posted = new LinkedQueue<>();

  // Nothing is allocated once a change has begun, so a full heap cannot leave one half done.
  private final LinkedQueue<Read> spareReads = new LinkedQueue<>();
  private final LinkedQueue<Piece> sparePieces = new LinkedQueue<>();
  private int unfinished;
  private int turn;
  private long progress;

  RemoteReads(PeerWindows windows) {
    this.windows = windows;
  }

  public void add(
      Order order, int key, long offset, Region into, int intoOffset, int length, Outcome outcome) {
    int index = order == Order.UNORDERED && length > PIECE_BYTES ? LONG_UNORDERED : order.ordinal();
    if (queues[index] == null) {
      queues[index] = new Queue();
    }
    boolean offered = windows.find(key) != null;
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
    queues[index].waiting.add(read.node);
    unfinished++;
  }

  void post(Link link) {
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
  private boolean advance(Queue queue, Link link) {
    Read read = Objects.requireNonNull(queue.waiting.peek());
    RdmaException refusal = null;
    try {
      PeerWindows.Entry window = windowOf(read);
      if (read.length > 0) {
        return postPiece(queue, read, window, link);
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

  private boolean postPiece(Queue queue, Read read, PeerWindows.Entry window, Link link) {
    int length = Math.min(PIECE_BYTES, read.length - read.asked);
    if (sparePieces.isEmpty()) {
      sparePieces.add(new Piece().node);
    }
    if (!link.read(
        Objects.requireNonNull(read.into),
        read.intoOffset + read.asked,
        length,
        window.window,
        read.offset + read.asked)) {
      return false;
    }
    Piece piece = Objects.requireNonNull(sparePieces.poll());
    piece.read = read;
    piece.window = window;
    posted.add(piece.node);
    read.asked += length;
    queue.pieces++;
    window.reads++;
    if (read.asked == read.length) {
      read.node.remove();
    } else if (read.queue == LONG_UNORDERED) {
      queue.waiting.rotate();
    }
    return true;
  }

  /** Notes that the oldest piece has arrived. */
  public void arrived() {
    Piece piece = Objects.requireNonNull(posted.poll());
    Read read = Objects.requireNonNull(piece.read);
    PeerWindows.Entry window = Objects.requireNonNull(piece.window);
    sparePieces.add(piece.node);
    window.reads--;
    queues[read.queue].pieces--;
    read.done += Math.min(PIECE_BYTES, read.length - read.done);
    progress++;
    if (read.done == read.length) {
      finish(read, null);
    }
    windows.closeIfUnused(window);
  }

  boolean isIdle() {
    return unfinished == 0;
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

  private PeerWindows.Entry windowOf(Read read) {
    PeerWindows.Entry entry = windows.find(read.key);
    if (entry == null && read.wasOffered) {
      throw new RdmaException(
          RdmaException.Kind.WITHDRAWN,
          "the peer closed the window before the read had ended: key=" + read.key);
    } else if (entry == null
        || read.offset < 0
        || read.offset > entry.window.length() - read.length) {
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
    return entry;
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
    PeerWindows.@Nullable Entry window;
  }

  private static final class Read {
    final LinkedQueue.Node<Read> node = new LinkedQueue.Node<>(this);
    int queue;
    int key;
    long offset;
    @Nullable Region into;
    int intoOffset;
    int length;
    int asked;
    int done;
    boolean wasOffered;
    @Nullable Outcome outcome;
  }
}
