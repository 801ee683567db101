package org.hotverbs.channel.internal.device;

import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.jspecify.annotations.Nullable;

/**
 * An open port of a device. It shares its buffers out among its links, and takes their completions
 * to them. Used under the domain's lock.
 */
final class PortContext implements CompletionPoller.Source {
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
  final SendSlots sendSlots = new SendSlots(PortQueues.SEND_SLOTS);
  final SendBatch requests = new SendBatch();

  /** Links that wait for a packet buffer, and for their turn to read. */
  final LinkedQueue<DeviceLink> starvedSenders = new LinkedQueue<>();

  final LinkedQueue<DeviceLink> starvedReaders = new LinkedQueue<>();
  int reads;

  /** Whether a channel's packet has ever come through it. */
  boolean hasServed;

  private final Consumer<PortContext> whenClosing;
  private final int maxLinks;
  private final LinkTable links = new LinkTable();
  private final Completions batch = new Completions(BATCH);
  private final @Nullable ReceivePoster sharedReceives;

  /** Links with a post that the device did not take. */
  private final LinkedQueue<DeviceLink> stalled = new LinkedQueue<>();

  private volatile boolean isStalled;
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
    maxLinks = PortQueues.maxLinks(queues.context.device().capabilities());
    sharedReceives =
        queues.shared == null
            ? null
            : new ReceivePoster(
                queues.shared, queues.memory, 0, PortQueues.SEND_SLOTS, PortQueues.RECEIVE_SLOTS);
    poller = new CompletionPoller(loop, "channel-" + address.device(), this);
    poller.start();
    repost();
  }

  boolean isClosed() {
    return closed;
  }

  boolean hasRoom() {
    return linkCount < maxLinks;
  }

  void newLink(
      LinkSpec spec,
      @Nullable QueueAddress peer,
      Consumer<DeviceLink> made,
      Consumer<RdmaException> failed) {
    worker.submit(
        "cannot set up a queue pair on " + address.device(),
        () -> queues.createPair(spec, peer),
        pair -> {
          if (closed) {
            failed.accept(
                new RdmaException(RdmaException.Kind.DEVICE_LOST, address.device() + " has gone"));
          } else {
            DeviceLink link = new DeviceLink(this, links.nextId(), pair);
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

  void remove(DeviceLink link) {
    links.remove(link);
    countOut();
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

  void stall(LinkedQueue.Node<DeviceLink> link) {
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
    if (sharedReceives != null && sharedReceives.waiting() >= REPOST_AT_ONCE) {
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

  /** Wakes links that found no room, in their order and no more than can have some. */
  void feedStarved() {
    feed(starvedSenders, sendSlots.available());
    feed(starvedReaders, PortQueues.MAX_READS - reads);
  }

  void close(String reason) {
    if (!closed) {
      closed = true;
      poller.close();
      links.all().forEach(link -> link.fail(reason));
      whenClosing.accept(this);
    }
  }

  private static void feed(LinkedQueue<DeviceLink> starved, int free) {
    for (int left = free; left > 0 && !starved.isEmpty(); left--) {
      DeviceLink link = starved.poll();
      if (link != null) {
        link.changed();
      }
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
      DeviceLink link = stalled.poll();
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
      sendSlots.give(at);
    } else if (kind == RequestId.READ) {
      reads--;
    } else if (sharedReceives != null) {
      sharedReceives.add(at);
    }
    DeviceLink link = sharedReceive ? addressee(i, at) : links.find(RequestId.link(id));
    if (link == null) {
      return;
    }
    try {
      if (!batch.succeeded(i)) {
        link.requestFailed(batch.status(i), batch.explanation(i));
      } else if (kind == RequestId.SEND) {
        link.sent();
      } else if (kind == RequestId.READ) {
        link.readArrived();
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
  private @Nullable DeviceLink addressee(int i, int at) {
    ByteBuffer packets = queues.packets;
    DeviceLink link =
        batch.succeeded(i) && batch.length(i) >= Packet.BODY
            ? links.find(packets.getInt(at + Packet.LINK))
            : null;
    return link != null && link.queuePairNumber == batch.queuePair(i) ? link : null;
  }
}
