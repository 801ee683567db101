package org.hotverbs.tools.pingpong;

import java.time.Duration;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.VerbsEndpoint;

/** One end of ibv_rc_pingpong's traffic: a send for each receive, one at a time. */
public final class PingPong {
  private static final int RECEIVES = 16;
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final int POLLS_BEFORE_SLEEP = 200;

  private final CompletionQueue completions;
  private final QueuePair queuePair;
  private final ConnectOptions options;
  private final SendBatch send;
  private final ReceiveBatch receive;
  private final Completions done = new Completions(RECEIVES);

  public PingPong(RdmaContext context, int size, ConnectOptions options) {
    this.options = options;
    completions = context.createCompletionQueue(RECEIVES + 1);
    queuePair =
        context.createQueuePair(
            QueuePairOptions.builder(completions).sendDepth(1).receiveDepth(RECEIVES).build());
    send = new SendBatch().send(0, context.allocate(Math.max(1, size)), 0, size);
    receive = new ReceiveBatch().receive(0, context.allocate(Math.max(1, size)), 0, size);
    for (int i = 0; i < RECEIVES; i++) {
      queuePair.post(receive);
    }
  }

  public VerbsEndpoint local() {
    try {
      return VerbsEndpoint.from(queuePair.address());
    } catch (IllegalArgumentException otherKind) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "pingpong needs a RoCE or InfiniBand device: choose one with -d, or use soak",
          otherKind);
    }
  }

  public void connect(VerbsEndpoint peer) {
    queuePair.connect(peer.toAddress(), options);
  }

  /** Plays to the end, and returns how long it took. The client serves first. */
  public Duration play(int iterations, boolean client) throws InterruptedException {
    long start = System.nanoTime();
    int posted = 0;
    int sent = 0;
    int received = 0;
    while (sent < iterations || received < iterations) {
      if (posted == sent && posted < iterations && posted < received + (client ? 1 : 0)) {
        posted += queuePair.post(send);
      }
      awaitCompletions(received);
      for (int i = 0; i < done.size(); i++) {
        if (done.opcode(i) == Opcode.SEND) {
          sent++;
        } else {
          received++;
          queuePair.post(receive);
        }
      }
    }
    return Duration.ofNanos(System.nanoTime() - start);
  }

  private void awaitCompletions(int received) throws InterruptedException {
    int polls = 0;
    while (completions.poll(done) == 0) {
      if (++polls == POLLS_BEFORE_SLEEP) {
        if (completions.await(done, PATIENCE) == 0) {
          throw new RdmaException(
              RdmaException.Kind.TIMEOUT,
              "the peer fell silent after "
                  + received
                  + " messages: give both ends the same size, iterations and MTU");
        }
        break;
      }
    }
    done.requireSuccess();
  }
}
