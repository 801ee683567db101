package org.hotverbs.tools.bench;

import org.hotverbs.rdma.SendBatch;

/**
 * Either end of a ping-pong of sends or writes. As in perftest, each waits for its last request to
 * complete.
 */
final class LatencyTest extends Player {
  private static final long NONE = -1;

  private final boolean client;
  private final boolean writes;
  private final SendBatch ball;
  private long posted;
  private long completed;
  private long arrived;
  private boolean timing;
  private long servedAt;
  private long lastTrip = NONE;

  LatencyTest(Plan plan, End end, boolean client) {
    super(plan, end);
    this.client = client;
    writes = plan.operation() == Plan.Operation.WRITE;
    ball = end.add(new SendBatch(), 0);
  }

  @Override
  boolean step() throws InterruptedException {
    int received = end.poll(!hasTurn());
    completed += end.done.size() - received;
    arrived += writes && end.hasMark(arrived + 1) ? 1 : received;
    boolean hit = hasTurn() && (!client || serve());
    if (hit) {
      end.mark(++posted);
      end.queuePair.post(ball);
    }
    end.postReceives(received);
    if (lastTrip != NONE) { // Only now, while the next message is under way.
      times.record(lastTrip);
      lastTrip = NONE;
    }
    return hit || end.done.size() > 0;
  }

  private boolean hasTurn() {
    return completed == posted && (client ? arrived == posted : arrived > posted);
  }

  /** Ends the last round trip, and says whether another begins. */
  private boolean serve() {
    long now = System.nanoTime();
    if (timing) {
      lastTrip = now - servedAt;
    }
    servedAt = now;
    timing = posted < goal;
    return timing;
  }

  @Override
  boolean reachedGoal() {
    return posted == goal && !timing;
  }
}
