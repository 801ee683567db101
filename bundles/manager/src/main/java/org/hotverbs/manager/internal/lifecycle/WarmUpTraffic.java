package org.hotverbs.manager.internal.lifecycle;

import java.time.Duration;
import java.util.SplittableRandom;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;

/**
 * Requests of every common kind, size and rhythm between queue pairs of one context. The compiler
 * leaves out each branch that it has not seen taken, and starts again when one is.
 */
final class WarmUpTraffic {
  private static final int CONNECTIONS = 16;
  private static final int DEPTH = 64;
  private static final int SMALL_BYTES = 128;
  private static final int MEDIUM_BYTES = 6000;
  private static final int LARGE_BYTES = 100_000;
  private static final int ROUNDS_IN_A_BURST = 32;
  private static final int POLLS_BEFORE_SLEEP = 100;
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final SplittableRandom random = new SplittableRandom(1);
  private final Capabilities device;
  private final int inlineBytes;
  private final CompletionQueue completions;
  // Each is connected to the one whose index differs in the lowest bit.
  private final QueuePair[] ends = new QueuePair[2 * CONNECTIONS];
  private final MemoryRegion memory;
  private final RemoteRegion remote;
  private final SendBatch sends = new SendBatch();
  private final ReceiveBatch receives = new ReceiveBatch();
  private final Completions done = new Completions(DEPTH);
  private int awaited;

  WarmUpTraffic(RdmaContext context) {
    device = context.device().capabilities();
    inlineBytes = Math.min(SMALL_BYTES, device.maxInlineBytes());
    completions = context.createCompletionQueue(2 * DEPTH * ends.length);
    QueuePairOptions options =
        QueuePairOptions.builder(completions)
            .sendDepth(DEPTH)
            .receiveDepth(DEPTH)
            .inlineBytes(inlineBytes)
            .build();
    for (int i = 0; i < ends.length; i++) {
      ends[i] = context.createQueuePair(options);
    }
    for (int i = 0; i < ends.length; i++) {
      ends[i].connect(ends[i ^ 1].address());
    }
    memory = context.allocate(2 * LARGE_BYTES, Access.values());
    remote = context.importRegion(memory.descriptor());
  }

  /** Runs for about a millisecond once it is compiled. */
  void burst() throws InterruptedException {
    int end = random.nextInt(ends.length);
    for (int round = 0; round < ROUNDS_IN_A_BURST; round++) {
      if (round % 8 != 0) {
        end ^= 1; // A request and its reply.
        post(end, 1, false);
      } else {
        for (int left = 1 + random.nextInt(ends.length); left > 0; left--) {
          stream(left - 1);
        }
      }
      awaitAll(round == 1 ? 0 : POLLS_BEFORE_SLEEP);
    }
  }

  /** Now and then it fills the queue one request at a time, and with short sends alone. */
  private void stream(int end) {
    if (random.nextInt(8) != 0) {
      post(end, 1 + random.nextInt(DEPTH / 4), false);
      return;
    }
    boolean shortSends = random.nextBoolean();
    for (int i = 0; i < DEPTH; i++) {
      post(end, 1, shortSends);
    }
  }

  private void post(int end, int count, boolean shortSends) {
    sends.clear();
    receives.clear();
    for (int i = 0; i < count; i++) {
      if (shortSends) {
        sends.send(0, memory, 0, SMALL_BYTES);
      }
      if (shortSends || addRequest()) {
        receives.receive(0, memory, LARGE_BYTES, LARGE_BYTES);
      }
      if (i < count - 1 && random.nextInt(4) == 0) {
        sends.unsignalled();
      } else {
        awaited++;
      }
    }
    awaited += ends[end ^ 1].post(receives);
    if (ends[end].post(sends) < count) {
      throw new RdmaException(RdmaException.Kind.FAILED, "an empty queue refused a request");
    }
  }

  /** Returns whether it uses up a receive. */
  private boolean addRequest() {
    int size = random.nextInt(256);
    int length = random.nextInt(size == 0 ? LARGE_BYTES : size < 64 ? MEDIUM_BYTES : SMALL_BYTES);
    int kind = random.nextInt(16);
    if (kind == 0 && device.has(Feature.FETCH_AND_ADD)) {
      sends.fetchAndAdd(0, memory, 0, remote, LARGE_BYTES, 1);
      return false;
    } else if (kind == 1 && device.has(Feature.COMPARE_AND_SWAP)) {
      sends.compareAndSwap(0, memory, 0, remote, LARGE_BYTES, 0, 1);
      return false;
    } else if (kind < 5 && device.has(Feature.READ)) {
      sends.read(0, memory, 0, length, remote, LARGE_BYTES);
      return false;
    }
    boolean write = kind < 10 && device.has(Feature.WRITE);
    if (write) {
      sends.write(0, memory, 0, length, remote, LARGE_BYTES);
    } else {
      sends.send(0, memory, 0, length);
    }
    if (length <= inlineBytes && random.nextBoolean()) {
      sends.inline();
    }
    boolean immediate = device.has(Feature.IMMEDIATE) && random.nextBoolean();
    if (immediate) {
      sends.immediate(length);
    }
    return immediate || !write;
  }

  private void awaitAll(int polls) throws InterruptedException {
    for (int idle = 0; awaited > 0; awaited -= done.size()) {
      if (idle < polls) {
        idle = completions.poll(done) > 0 ? 0 : idle + 1;
      } else if (completions.await(done, PATIENCE) == 0) {
        throw new RdmaException(
            RdmaException.Kind.TIMEOUT, "nothing completed for " + PATIENCE.toSeconds() + " s");
      }
      done.requireSuccess();
    }
  }
}
