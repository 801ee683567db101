package org.hotverbs.tools.bench;

import java.io.IOException;
import java.net.Socket;
import java.util.Optional;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;
import org.jspecify.annotations.Nullable;

/** Runs one of perftest's tests on a queue pair. */
@SuppressWarnings(
    "ThreadPriorityCheck") // An idle end yields, as its peer may be waiting for the core.
public final class Bench implements Benchmark {
  private static final long SERVER_CHECK_NANOS = 50_000_000;

  private final RdmaContext context;
  private final Plan plan;
  private final ConnectOptions options;
  private final End end;
  private final int stepsBetweenChecks;

  public Bench(RdmaContext context, Plan plan, ConnectOptions options) {
    this.context = context;
    this.plan = plan;
    this.options = options;
    end = new End(context, plan);
    stepsBetweenChecks = plan.events() ? 1 : Spinner.POLLS_BETWEEN_CHECKS;
  }

  @Override
  public Optional<GidAddress> gid() {
    try {
      return Optional.of(VerbsEndpoint.from(end.queuePair.address()).gid());
    } catch (IllegalArgumentException otherKind) {
      return Optional.empty();
    }
  }

  @Override
  public Result runBothEnds(Schedule schedule) throws IOException, InterruptedException {
    End other = new End(context, plan);
    end.connect(other.queuePair.address(), other.descriptor(), options);
    other.connect(end.queuePair.address(), end.descriptor(), options);
    return measure(Player.of(plan, other, false), schedule);
  }

  @Override
  public Result runClient(Socket server, Schedule schedule)
      throws IOException, InterruptedException {
    AddressExchange exchange = new AddressExchange(server);
    exchange.connect(plan, end, options);
    Result result = measure(null, schedule);
    exchange.report(result);
    return result;
  }

  @Override
  public Result runServer(Socket client) throws IOException, InterruptedException {
    AddressExchange exchange = new AddressExchange(client);
    exchange.connect(plan, end, options);
    Player server = Player.of(plan, end, false);
    do {
      long start = System.nanoTime();
      while (System.nanoTime() - start < SERVER_CHECK_NANOS) {
        if (!serveAWhile(server)) {
          Thread.yield();
        }
      }
      Spinner.requireNoInterrupt();
    } while (!exchange.hasReport());
    return exchange.readReport();
  }

  private boolean serveAWhile(Player server) throws InterruptedException {
    boolean busy = false;
    for (int i = 0; i < stepsBetweenChecks; i++) {
      busy |= server.step();
    }
    return busy;
  }

  private Result measure(@Nullable Player server, Schedule schedule)
      throws IOException, InterruptedException {
    Player client = Player.of(plan, end, true);
    return schedule.run(
        requests -> play(client, server, requests), client.times, plan.isPingPong() ? 2 : 1);
  }

  /** Returns the nanoseconds that so many more requests took. */
  private long play(Player client, @Nullable Player server, int requests)
      throws InterruptedException {
    client.goal += requests;
    Spinner spinner = new Spinner(stepsBetweenChecks);
    long start = System.nanoTime();
    while (!client.reachedGoal()) {
      boolean busy = client.step();
      if ((server != null && server.step()) || busy) {
        spinner.reset();
      } else {
        spinner.idle();
      }
      Spinner.requireNoInterrupt();
    }
    return System.nanoTime() - start;
  }
}
