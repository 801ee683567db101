package org.hotverbs.stress;

import java.util.Random;
import java.util.concurrent.CountDownLatch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.MemoryPool;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveQueue;
import org.hotverbs.rdma.SharedReceiveQueue;

/** A context and all that was ever made in it. */
final class Site {
  static final int MEMORY_BYTES = 16 * 1024;
  static final int SLICE_BYTES = 512;
  static final int INLINE_BYTES = 32;
  static final int SEGMENTS = 2;

  /** A completion queue, and what is owed to its users. */
  final class Sink {
    final CompletionQueue queue = context.createCompletionQueue(256);
    private volatile boolean closing;
    private volatile CountDownLatch latestTask = new CountDownLatch(0);

    boolean mayHaveDropped() {
      return closing || Site.this.closing;
    }

    void close() {
      closing = true;
      queue.close();
    }

    synchronized void whenReady() {
      CountDownLatch ran = new CountDownLatch(1);
      queue.whenReady(ran::countDown);
      latestTask = ran;
    }

    boolean owesNoTask() {
      return latestTask.getCount() == 0;
    }
  }

  record Shared(SharedReceiveQueue queue, Sink sink, Model.Side side) {}

  /** A queue pair, with wherever its receives go. */
  record Pair(
      Site site,
      QueuePair queue,
      Sink sendSink,
      Model.Side sends,
      ReceiveQueue receiver,
      Sink receiveSink,
      Model.Side receives) {}

  final RdmaContext context;
  final Shelf<Sink> sinks = new Shelf<>();
  final Shelf<Shared> shared = new Shelf<>();
  final Shelf<Pair> pairs = new Shelf<>();
  final Shelf<MemoryRegion> regions = new Shelf<>();
  final Shelf<MemoryPool> pools = new Shelf<>();
  private volatile boolean closing;

  Site(RdmaDevice device, Random random) {
    context = device.open();
    try {
      addSink();
      addShared(random);
      addRegion();
      addPool();
    } catch (RdmaException e) {
      context.close();
      throw e;
    }
  }

  void addSink() {
    sinks.add(new Sink());
  }

  void addRegion() {
    regions.add(context.allocate(MEMORY_BYTES, Access.values()));
  }

  void addPool() {
    pools.add(context.createPool(SLICE_BYTES, 4, Access.values()));
  }

  void addShared(Random random) {
    Sink sink = sinks.pick(random, 1);
    shared.add(
        new Shared(
            context.createSharedReceiveQueue(sink.queue, 1 + random.nextInt(12), SEGMENTS),
            sink,
            new Model.Side(0, sink::mayHaveDropped)));
  }

  Pair addPair(Random random) {
    Sink sends = sinks.pick(random, 2);
    Sink receives = sinks.pick(random, 2);
    Shared source = random.nextInt(4) == 0 ? shared.pick(random, 1) : null;
    QueuePairOptions.Builder options =
        QueuePairOptions.builder(sends.queue)
            .receiveCompletions(receives.queue)
            .sendDepth(1 + random.nextInt(12))
            .receiveDepth(1 + random.nextInt(12))
            .maxSegments(SEGMENTS)
            .inlineBytes(INLINE_BYTES);
    QueuePair queue =
        context.createQueuePair(
            (source == null ? options : options.sharedReceiveQueue(source.queue)).build());
    Model.Side sendSide = new Model.Side(queue.number(), sends::mayHaveDropped);
    return pairs.add(
        source == null
            ? new Pair(
                this,
                queue,
                sends,
                sendSide,
                queue,
                receives,
                new Model.Side(queue.number(), receives::mayHaveDropped))
            : new Pair(this, queue, sends, sendSide, source.queue, source.sink, source.side));
  }

  void close() {
    closing = true;
    context.close();
  }
}
