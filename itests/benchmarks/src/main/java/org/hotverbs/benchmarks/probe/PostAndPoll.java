package org.hotverbs.benchmarks.probe;

import java.util.Arrays;
import java.util.stream.Stream;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;

/**
 * Fills a batch of signalled 64-byte writes, posts it to the next queue pair, and polls and checks
 * its completions.
 */
final class PostAndPoll implements Load, AutoCloseable {
  static final int BYTES = 64;
  private static final int DEPTH = QueuePairOptions.DEFAULT_DEPTH;

  private final RdmaContext context;
  private final CompletionQueue completions;
  private final QueuePair[] queuePairs;
  private final MemoryRegion memory;
  private final RemoteRegion remote;
  private final SendBatch batch = new SendBatch();
  private final Completions done;

  /** Each queue pair is connected to itself. */
  PostAndPoll(RdmaDevice device, int queuePairCount, int batchSize) {
    context = device.open();
    completions = context.createCompletionQueue(2 * DEPTH * queuePairCount);
    queuePairs = new QueuePair[queuePairCount];
    Arrays.setAll(queuePairs, i -> context.createQueuePair(completions));
    Stream.of(queuePairs).forEach(queuePair -> queuePair.connect(queuePair.address()));
    memory = context.allocate(DEPTH * BYTES, Access.REMOTE_WRITE);
    remote = context.importRegion(memory.descriptor());
    done = new Completions(batchSize);
  }

  @Override
  public long run(int count) {
    long id = 0;
    while (id < count) {
      for (QueuePair queuePair : queuePairs) {
        id = postAndPoll(queuePair, id);
      }
    }
    return id;
  }

  long pollEmpty(int count) {
    for (int i = 0; i < count; i++) {
      if (completions.poll(done) != 0) {
        throw new IllegalStateException("a completion came from nowhere");
      }
    }
    return count;
  }

  private long postAndPoll(QueuePair queuePair, long first) {
    int size = done.capacity();
    batch.clear();
    for (int i = 0; i < size; i++) {
      batch.write(first + i, memory, (long) i * BYTES, BYTES, remote, (long) i * BYTES);
    }
    if (queuePair.post(batch) != size) {
      throw new IllegalStateException("the queue is full");
    }
    long id = first;
    while (id < first + size) {
      int count = completions.poll(done);
      for (int i = 0; i < count; i++, id++) {
        if (!done.succeeded(i) || done.id(i) != id) {
          throw new IllegalStateException("wrong completion: " + done.explanation(i));
        }
      }
    }
    return id;
  }

  @Override
  public void close() {
    context.close();
  }
}
