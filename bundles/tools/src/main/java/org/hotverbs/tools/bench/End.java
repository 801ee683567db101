package org.hotverbs.tools.bench;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.jspecify.annotations.Nullable;

/**
 * The queue pair and the memory of one end. Its memory has a half that it sends and a half that is
 * filled.
 */
final class End {
  private static final int RECEIVES = 512;
  private static final int PAGE_BYTES = 4096;
  // A server must also look for its client's report, which comes over TCP.
  private static final Duration LONGEST_SLEEP = Duration.ofMillis(100);

  final Completions done = new Completions(64);
  final QueuePair queuePair;

  private final Plan plan;
  private final RdmaContext context;
  private final CompletionQueue completions;
  private final MemoryRegion memory;
  private final ByteBuffer bytes;
  private final int inbound;
  private final boolean inline;
  private final ReceiveBatch receives = new ReceiveBatch();
  private @Nullable RemoteRegion remote;

  End(RdmaContext context, Plan plan) {
    this.plan = plan;
    this.context = context;
    int receiveDepth =
        plan.operation() == Plan.Operation.SEND
            ? Math.min(RECEIVES, context.device().capabilities().maxQueueDepth())
            : 1;
    inline =
        plan.size()
            <= Math.min(plan.inlineBytes(), context.device().capabilities().maxInlineBytes());
    completions = context.createCompletionQueue(plan.depth() + receiveDepth);
    queuePair =
        context.createQueuePair(
            QueuePairOptions.builder(completions)
                .sendDepth(plan.depth())
                .receiveDepth(receiveDepth)
                .inlineBytes(inline ? plan.size() : 0)
                .build());
    inbound = (plan.size() + PAGE_BYTES - 1) & -PAGE_BYTES;
    memory =
        context.allocate(
            2 * inbound,
            switch (plan.operation()) {
              case SEND -> new Access[0];
              case WRITE -> new Access[] {Access.REMOTE_WRITE};
              case READ -> new Access[] {Access.REMOTE_READ};
              case ATOMIC -> new Access[] {Access.REMOTE_ATOMIC};
            });
    bytes = memory.buffer();
    if (plan.operation() == Plan.Operation.SEND) {
      postReceives(receiveDepth);
    }
  }

  RegionDescriptor descriptor() {
    return memory.descriptor();
  }

  void connect(QueueAddress peer, RegionDescriptor region, ConnectOptions options) {
    remote = context.importRegion(region);
    queuePair.connect(peer, options);
  }

  /** Adds the plan's request to a batch. */
  SendBatch add(SendBatch batch, long id) {
    RemoteRegion peer = Objects.requireNonNull(remote, "not connected");
    switch (plan.operation()) {
      case SEND -> batch.send(id, memory, 0, plan.size());
      case WRITE -> batch.write(id, memory, 0, plan.size(), peer, inbound);
      case READ -> batch.read(id, memory, inbound, plan.size(), peer, 0);
      case ATOMIC -> batch.fetchAndAdd(id, memory, 0, peer, inbound, 1);
    }
    return inline ? batch.inline() : batch;
  }

  /**
   * Fills {@link #done}, and returns how many of its completions are receives.
   *
   * @param idle whether the caller has nothing to do until a completion comes
   */
  int poll(boolean idle) throws InterruptedException {
    int count =
        idle && plan.events() ? completions.await(done, LONGEST_SLEEP) : completions.poll(done);
    done.requireSuccess();
    int received = 0;
    for (int i = 0; i < count; i++) {
      if (done.opcode(i) == Opcode.RECEIVE) {
        received++;
      }
    }
    return received;
  }

  void postReceives(int count) {
    if (count == 0) {
      return;
    }
    receives.clear();
    for (int i = 0; i < count; i++) {
      receives.receive(0, memory, inbound, plan.size());
    }
    queuePair.post(receives);
  }

  /** Sets the last byte of the next write, which is how the peer sees it arrive. */
  void mark(long number) {
    bytes.put(plan.size() - 1, (byte) number);
  }

  boolean hasMark(long number) {
    VarHandle.acquireFence();
    return bytes.get(inbound + plan.size() - 1) == (byte) number;
  }
}
