package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.jspecify.annotations.Nullable;

/**
 * An open port of a device. It shares its buffers out among its links, and takes their completions
 * to them. Used under the domain's lock.
 */
final class PortContext implements CompletionPoller.Source {
  /** The links to one process. */
  static final class Peer {
    long completions;
    final FairShare.Holding sends = new FairShare.Holding();
    final FairShare.Holding reads = new FairShare.Holding();
    final FairShare.Holding answers = new FairShare.Holding();
    private final long process;
    private int links;

    private Peer(long process) {
      this.process = process;
    }
  }

  private static final int BATCH = 64;

  /**
   * Fewer used receive buffers wait for the next poll, so that an answer need not wait for them.
   */
  private static final int REPOST_AT_ONCE = 8;

  /** How often posts are tried again while the device takes none. */
  private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  final LinkSpec.Port key;
  final PortAddress address;
  final Worker worker;
  final PortQueues queues;
  final CompletionPoller poller;
  final FairShare sendShare;
  final FairShare readShare;
  final FairShare answerShare;
  final SendBatch requests = new SendBatch();
  final ReceiveBatch receives = new ReceiveBatch();

  /** Whether a channel's packet has ever come through it. */
  boolean hasServed;

  private final Consumer<PortContext> whenClosing;
  private final Map<Long, Peer> peers = new HashMap<>();

  /** The offsets of the packet buffers that are free for sending. */
  private final int[] freeSlots;

  private int freeSlotCount;

  private final LinkTable links = new LinkTable();
  private final Completions batch = new Completions(BATCH);
  private final @Nullable ReceivePoster sharedReceives;

  /** Links with a post that the device did not take. */
  private final LinkedQueue<QueuePairLink> stalled = new LinkedQueue<>();

  private volatile boolean isStalled;
  private SealedPackets.@Nullable Buffers plain;
  private int linkCount;
  private boolean closed;

  PortContext(
      DomainLoop loop,
      LinkSpec.Port key,
      Worker worker,
      PortQueues queues,
      Consumer<PortContext> whenClosing) {
    this.key = key;
    address = key.address();
    this.worker = worker;
    this.queues = queues;
    this.whenClosing = whenClosing;
    sendShare = new FairShare(queues.slots);
    readShare = new FairShare(queues.slots * PortQueues.READS_PER_SLOT);
    answerShare = new FairShare(queues.slots * PortQueues.READS_PER_SLOT);
    freeSlots = new int[queues.slots];
    for (; freeSlotCount < queues.slots; freeSlotCount++) {
      freeSlots[freeSlotCount] = freeSlotCount * Packet.MAX_BYTES;
    }
    sharedReceives =
        queues.shared == null
            ? null
            : new ReceivePoster(queues.shared, queues.memory, 0, queues.slots, queues.slots);
    poller = new CompletionPoller(loop, "channel-" + address.device(), this);
    poller.start();
    poller.setInUse(true);
    repost();
  }

  boolean isClosed() {
    return closed;
  }

  SealedPackets.Buffers plain() {
    if (plain == null) {
      plain = new SealedPackets.Buffers();
    }
    return plain;
  }

  boolean hasRoom() {
    return linkCount < queues.maxLinks;
  }

  void newLink(
      LinkSpec spec,
      @Nullable LinkAddress peer,
      Consumer<QueuePairLink> made,
      Consumer<RdmaException> failed) {
    Supplier<PortQueues.Pair> create = () -> queues.createPair(spec, peer);
    worker.submitWithMemory(
        "cannot set up a queue pair on " + address.device(),
        create,
        create,
        pair -> {
          if (closed) {
            failed.accept(
                new RdmaException(RdmaException.Kind.DEVICE_LOST, address.device() + " has gone"));
          } else {
            Peer process = peers.computeIfAbsent(spec.peerProcess(), Peer::new);
            process.links++;
            QueuePairLink link = new QueuePairLink(this, links.nextId(), pair, process);
            links.add(link);
            link.flush();
            made.accept(link);
          }
        },
        failure -> {
          noteIfLost(failure);
          countOut();
          failed.accept(failure);
        });
    linkCount++;
  }

  void remove(QueuePairLink link) {
    links.remove(link);
    if (--link.peer.links == 0) {
      peers.remove(link.peer.process);
    }
    countOut();
  }

  int takeSlot(Peer peer) {
    sendShare.take(peer.sends);
    return freeSlots[--freeSlotCount];
  }

  void giveSlot(int offset) {
    sendShare.give();
    freeSlots[freeSlotCount++] = offset;
  }

  void closeIfUnused() {
    if (linkCount == 0) {
      close("its memory was needed");
    }
  }

  /** A port that leads nowhere must not keep its memory locked while others are tried. */
  private void countOut() {
    if (--linkCount == 0 && !hasServed) {
      close("it was never used");
    }
  }

  /**
   * Closes the port if a failure means that its device is gone, and returns whether it is closed.
   */
  boolean noteIfLost(RdmaException failure) {
    if (failure.kind() == RdmaException.Kind.DEVICE_LOST) {
      close(failure.getMessage());
    }
    return closed;
  }

  void stall(LinkedQueue.Node<QueuePairLink> link) {
    stalled.add(link);
    markStalled();
  }

  @Override
  public boolean poll() {
    int count;
    try {
      if (isStalled) {
        retryStalled();
      }
      repost();
      count = closed ? 0 : queues.completions.poll(batch);
    } catch (RdmaException e) {
      close(e.getMessage());
      return false;
    }
    for (int i = 0; i < count; i++) {
      complete(i);
    }
    if (sharedReceives != null
        && sharedReceives.waiting() >= Math.min(REPOST_AT_ONCE, queues.slots / 4)) {
      repost();
    }
    feedStarved();
    return count > 0;
  }

  @Override
  public void awaitReady(long nanos) throws InterruptedException {
    try {
      queues.completions.awaitReady(isStalled ? Math.min(nanos, STALL_NANOS) : nanos);
    } catch (RdmaException e) {
      // The poll that follows meets the same failure, and deals with it under the lock.
    }
  }

  @Override
  public void wakeup() {
    queues.completions.wakeup();
  }

  void feedStarved() {
    sendShare.feed();
    readShare.feed();
    answerShare.feed();
  }

  void close(String reason) {
    if (!closed) {
      closed = true;
      poller.close();
      links.all().forEach(link -> link.fail(reason));
      whenClosing.accept(this);
    }
  }

  private void repost() {
    try {
      if (sharedReceives != null && !closed && !sharedReceives.post()) {
        markStalled();
      }
    } catch (RdmaException e) {
      close(e.getMessage());
    }
  }

  private void markStalled() {
    if (!isStalled) {
      isStalled = true;
      wakeup(); // Whoever sleeps on the queue must now do so in short naps.
    }
  }

  private void retryStalled() {
    for (int left = stalled.size(); left > 0; left--) {
      QueuePairLink link = stalled.poll();
      if (link != null) {
        link.flush();
        link.changed();
      }
    }
    repost();
    isStalled = !stalled.isEmpty() || (sharedReceives != null && sharedReceives.waiting() > 0);
  }

  private void complete(int i) {
    long id = batch.id(i);
    int kind = RequestId.kind(id);
    int at = RequestId.offset(id);
    boolean sharedReceive = kind == RequestId.RECEIVE && sharedReceives != null;
    if (kind == RequestId.SEND) {
      giveSlot(at);
    } else if (kind == RequestId.READ) {
      readShare.give();
    } else if (kind == RequestId.ANSWER) {
      answerShare.give();
    } else if (sharedReceives != null) {
      sharedReceives.add(at);
    }
    QueuePairLink link = sharedReceive ? addressee(i, at) : links.find(RequestId.link(id));
    if (link == null) {
      return;
    }
    try {
      if (!batch.succeeded(i)) {
        link.requestFailed(batch.status(i), batch.explanation(i));
      } else if (kind == RequestId.SEND) {
        link.sent();
      } else if (kind == RequestId.READ) {
        link.answerArrived(batch.length(i));
      } else if (kind == RequestId.ANSWER) {
        link.answerLeft();
      } else {
        link.received(at, batch.length(i));
      }
    } catch (OutOfMemoryError e) {
      // The next link starts from what both ends have, so a packet that was half read does no harm.
      link.fail("the heap was full; raise -Xmx");
    } catch (RuntimeException e) {
      link.fail(Failures.of("cannot take a completion", e).getMessage());
    }
  }

  /** Returns the link that a packet in a shared buffer names, if it came over that link. */
  private @Nullable QueuePairLink addressee(int i, int at) {
    ByteBuffer packets = queues.packets;
    QueuePairLink link =
        batch.succeeded(i) && batch.length(i) >= Packet.BODY
            ? links.find(packets.getInt(at + Packet.LINK))
            : null;
    return link != null && link.queuePairNumber == batch.queuePair(i) ? link : null;
  }
}
