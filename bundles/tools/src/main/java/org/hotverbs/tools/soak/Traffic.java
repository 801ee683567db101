package org.hotverbs.tools.soak;

import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;

/** The thread that keeps every lane's window full, and routes completions to their lanes. */
final class Traffic implements Runnable {
  private static final int POLLS_BEFORE_SLEEP = 100;
  private static final Duration NAP = Duration.ofMillis(1);

  final Tally tally = new Tally();
  final RateHistory history = new RateHistory(System.nanoTime());
  long longestGapNanos;

  private final Lane[] lanes;
  private final CompletionQueue completions;
  private final CompletionQueue arrivals;
  private final long patienceNanos;
  private final Completions batch = new Completions(64);
  private final BitSet touched = new BitSet();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile long completed;
  private volatile boolean finishing;

  Traffic(RdmaContext here, RdmaContext there, int connections, Duration patience) {
    patienceNanos = patience.toNanos();
    completions = here.createCompletionQueue(connections * (Lane.WINDOW + 1));
    arrivals = there.createCompletionQueue(connections * (Lane.WINDOW + 1));
    MemoryRegion peers = there.allocate(connections * Lane.BYTES, Access.values());
    List<Lane.Kind> kinds =
        Stream.of(Lane.Kind.values())
            .filter(kind -> kind.worksOn(here.device()) && kind.worksOn(there.device()))
            .toList();
    Lane.Ground ground =
        new Lane.Ground(
            here.allocate(connections * Lane.BYTES),
            peers,
            here.importRegion(peers.descriptor()),
            kinds,
            kinds.stream()
                .filter(
                    Set.of(Lane.Kind.SEND, Lane.Kind.SEND_IMMEDIATE, Lane.Kind.WRITE_IMMEDIATE)
                        ::contains)
                .toList(),
            tally);
    lanes = new Lane[connections];
    for (int i = 0; i < connections; i++) {
      QueuePair requester =
          here.createQueuePair(
              QueuePairOptions.builder(completions).sendDepth(Lane.WINDOW).receiveDepth(1).build());
      QueuePair responder =
          there.createQueuePair(
              QueuePairOptions.builder(arrivals).sendDepth(1).receiveDepth(Lane.WINDOW).build());
      requester.connect(responder.address());
      responder.connect(requester.address());
      lanes[i] = new Lane(ground, i, requester, responder);
    }
  }

  /**
   * Waits for a moment, and for a window's worth of completions on each lane. False if traffic
   * ended.
   */
  boolean awaitProgress(long notBeforeNanoTime) throws InterruptedException {
    long enough = completed + (long) lanes.length * Lane.WINDOW;
    do {
      if (ended.await(
          Math.max(NAP.toNanos(), notBeforeNanoTime - System.nanoTime()), TimeUnit.NANOSECONDS)) {
        return false;
      }
    } while (completed < enough);
    return true;
  }

  /** Has the thread post nothing more, and end when all is accounted for. */
  void finish() {
    finishing = true;
  }

  @Override
  public void run() {
    try {
      drive();
    } catch (RuntimeException | InterruptedException e) {
      tally.fail(e instanceof RdmaException ? String.valueOf(e.getMessage()) : e.toString());
    } finally {
      Stream.of(lanes).forEach(Lane::countLosses);
      ended.countDown();
    }
  }

  private void drive() throws InterruptedException {
    touched.set(0, lanes.length);
    refill();
    long lastProgress = System.nanoTime();
    int idle = 0;
    while (tally.error == null && !(finishing && Stream.of(lanes).allMatch(Lane::isSettled))) {
      arrivals.poll(batch);
      int count = route(false);
      if (idle < POLLS_BEFORE_SLEEP) {
        completions.poll(batch);
      } else {
        completions.await(batch, NAP);
      }
      count += route(true);
      refill();
      long now = System.nanoTime();
      if (count > 0) {
        longestGapNanos = Math.max(longestGapNanos, now - lastProgress);
        lastProgress = now;
        completed = tally.completed;
        history.record(now, tally.completed);
        idle = 0;
      } else if (++idle > POLLS_BEFORE_SLEEP && now - lastProgress > patienceNanos) {
        tally.fail("nothing completed for " + TimeUnit.NANOSECONDS.toSeconds(patienceNanos) + " s");
      }
    }
  }

  private int route(boolean requests) {
    for (int i = 0; i < batch.size(); i++) {
      int lane = Lane.indexOf(batch.id(i));
      if (!batch.succeeded(i)) {
        tally.fail(
            batch.opcode(i) + " ended with " + batch.status(i) + ": " + batch.explanation(i));
      } else if (requests) {
        lanes[lane].requestDone(batch.id(i));
      } else {
        lanes[lane].receiveDone(batch, i);
      }
      touched.set(lane);
    }
    return batch.size();
  }

  private void refill() {
    for (int lane = touched.nextSetBit(0);
        lane >= 0 && tally.error == null;
        lane = touched.nextSetBit(lane + 1)) {
      lanes[lane].fill(!finishing);
    }
    touched.clear();
  }
}
