package org.hotverbs.shell.bench;

import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;

/** Runs one of perftest's tests: as the client, as the server, or as both. */
@SuppressWarnings(
    "ThreadPriorityCheck") // An idle end yields, as its peer may be waiting for the core.
public final class Bench {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final int IDLE_STEPS_BETWEEN_CHECKS = 1024;
  private static final long SERVER_CHECK_NANOS = 50_000_000;
  private static final long WARMUP_ROUND_NANOS = 20_000_000;

  private final RdmaContext context;
  private final Plan plan;
  private final ConnectOptions options;
  private final End end;

  public Bench(RdmaContext context, Plan plan, ConnectOptions options) {
    this.context = context;
    this.plan = plan;
    this.options = options;
    end = new End(context, plan);
  }

  /** Returns the address that this end sends from, unless the device is not RoCE or InfiniBand. */
  public Optional<GidAddress> gid() {
    try {
      return Optional.of(VerbsEndpoint.from(end.queuePair.address()).gid());
    } catch (IllegalArgumentException otherKind) {
      return Optional.empty();
    }
  }

  public Result runBothEnds(Warmup warmup, int iterations) throws InterruptedException {
    End other = new End(context, plan);
    end.connect(other.queuePair.address(), other.descriptor(), options);
    other.connect(end.queuePair.address(), end.descriptor(), options);
    return measure(Player.of(plan, other, false)::step, warmup, iterations);
  }

  public Result runClient(Socket server, Warmup warmup, int iterations)
      throws IOException, InterruptedException {
    Meeting meeting = new Meeting(server);
    meeting.connect(plan, end, options);
    Result result = measure(() -> false, warmup, iterations);
    meeting.report(result);
    return result;
  }

  /** Serves until the client is done, and returns its result. */
  public Result runServer(Socket client) throws IOException, InterruptedException {
    Meeting meeting = new Meeting(client);
    meeting.connect(plan, end, options);
    Player server = Player.of(plan, end, false);
    do {
      long start = System.nanoTime();
      while (System.nanoTime() - start < SERVER_CHECK_NANOS) {
        if (!serveAWhile(server)) {
          Thread.yield();
        }
      }
      requireNoInterrupt();
    } while (!meeting.hasReport());
    return meeting.readReport();
  }

  private static boolean serveAWhile(Player server) {
    boolean busy = false;
    for (int i = 0; i < IDLE_STEPS_BETWEEN_CHECKS; i++) {
      busy |= server.step();
    }
    return busy;
  }

  private Result measure(BooleanSupplier server, Warmup warmup, int iterations)
      throws InterruptedException {
    Player client = Player.of(plan, end, true);
    // Many short rounds, so that the compiler has also seen a round begin and end.
    for (int round = 1; !warmup.isOver(); ) {
      if (play(client, server, round) < WARMUP_ROUND_NANOS) {
        round *= 2;
      }
    }
    long nanos = play(client, server, iterations);
    int legs = plan.isPingPong() ? 2 : 1;
    return new Result(
        iterations,
        client.times.getValueAtPercentile(50) / 1e3 / legs,
        client.times.getValueAtPercentile(99) / 1e3 / legs,
        1e9 * iterations * legs / nanos);
  }

  /** Returns the nanoseconds that so many more requests took. */
  private static long play(Player client, BooleanSupplier server, int requests)
      throws InterruptedException {
    client.times.reset();
    client.goal += requests;
    long start = System.nanoTime();
    long idleSince = start;
    long idleSteps = 0;
    while (!client.reachedGoal()) {
      boolean busy = client.step();
      if (server.getAsBoolean() || busy) {
        idleSteps = 0;
      } else if (++idleSteps % IDLE_STEPS_BETWEEN_CHECKS == 0) {
        long now = System.nanoTime();
        if (idleSteps == IDLE_STEPS_BETWEEN_CHECKS) {
          idleSince = now;
        } else if (now - idleSince > PATIENCE.toNanos()) {
          throw new RdmaException(
              RdmaException.Kind.TIMEOUT,
              "the peer has been silent for " + PATIENCE.toSeconds() + " s; see its output");
        }
        Thread.yield();
      }
      requireNoInterrupt();
    }
    return System.nanoTime() - start;
  }

  private static void requireNoInterrupt() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }
}
