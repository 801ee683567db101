package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Measures many channels between two processes, each an {@code org.hotverbs.benchmarks.scale.Peer}.
 */
@SuppressWarnings("SystemOut")
final class ScaleSuite {
  static final int MANY = Integer.getInteger("hotverbs.channels", 10_000);
  static final int TENTH = MANY / 10;
  static final int IDLE = MANY / 2;
  static final int FEW = 10;

  private static final int WARMUP_PASSES = 3;
  private static final int BUSY_MILLIS = 1500;
  // The JIT compiler works for seconds on what connecting has made hot.
  private static final Duration SETTLING = Duration.ofSeconds(8);
  private static final Duration IDLING = Duration.ofSeconds(3);

  private static final String DONE = "done";

  private final Path checkout;
  private final Samples.Recorder samples;
  private final Set<String> counted = new HashSet<>();

  ScaleSuite(Path checkout, Samples.Recorder samples) {
    this.checkout = checkout;
    this.samples = samples;
  }

  /** What a step took, and how many channels carried a checked message at its end. */
  private record Cost(double wallMillis, double cpuMillis, int working) {}

  void connectAndFailOver() throws IOException {
    try (Pair pair = new Pair()) {
      // Cold code would make the smaller count look dear, and so flatter the ratio.
      for (int pass = 0; pass < WARMUP_PASSES; pass++) {
        pair.step("connect " + pair.listen() + " " + TENTH);
        pair.step("failover");
        pair.reset();
      }
      pass(pair, TENTH);
      pair.reset();
      pass(pair, MANY);
    } catch (IOException e) {
      giveUp(e, "failover", TENTH);
    }
  }

  private void pass(Pair pair, int count) throws IOException {
    Cost connected = pair.step("connect " + pair.listen() + " " + count);
    record("connect", count, connected, count);
    record("failover", count, pair.step("failover"), connected.working);
  }

  private void record(String step, int count, Cost cost, int expected) throws IOException {
    recordLost(step, count, expected - cost.working);
    // With fewer channels than its title says, a row could meet its target falsely.
    if (cost.working == count) {
      samples.record(step + ".wall." + count, cost.wallMillis);
      samples.record(step + ".cpu." + count, cost.cpuMillis);
    }
  }

  private void recordLost(String step, int count, int lost) throws IOException {
    String name = step + ".lost." + count;
    if (counted.add(name)) {
      samples.record(name, lost);
    }
  }

  void idleAndBusy() throws IOException {
    try (Pair pair = new Pair()) {
      String connect = "connect " + pair.listen() + " ";
      if (pair.step(connect + FEW).working == FEW) {
        idle(pair, FEW);
      }
      int open = busy(pair, FEW);
      if (open + pair.step(connect + (IDLE - FEW)).working == IDLE) {
        idle(pair, IDLE);
      }
      pair.step(connect + (MANY - IDLE));
      busy(pair, MANY);
    } catch (IOException e) {
      giveUp(e, "busy", FEW);
    }
  }

  private void idle(Pair pair, int count) throws IOException {
    pause(SETTLING);
    double cpu = pair.cpuMillis();
    long start = System.nanoTime();
    pause(IDLING);
    samples.record("idle." + count, 100 * (pair.cpuMillis() - cpu) / millisSince(start));
  }

  /** Returns how many channels still work. */
  private int busy(Pair pair, int count) throws IOException {
    // Each answer is the peak since the last.
    ask(pair.client, "threads");
    ask(pair.server, "threads");
    int working = ask(pair.client, "busy " + BUSY_MILLIS);
    recordLost("busy", count, count - working);
    if (working == count) {
      samples.record("threads.client." + count, ask(pair.client, "threads"));
      samples.record("threads.server." + count, ask(pair.server, "threads"));
    }
    return working;
  }

  /**
   * Counts the channels of unfinished steps as lost, so that the table shows the failure and the
   * run goes on.
   */
  private void giveUp(IOException cause, String step, int baseline) throws IOException {
    System.err.println(
        "a peer failed, or hung for " + Child.PEER_LIFE.toSeconds() + " s: " + cause.getMessage());
    recordLost(step, baseline, baseline);
    recordLost(step, MANY, MANY);
  }

  private static int ask(Child peer, String command) throws IOException {
    peer.type(command);
    String output = peer.readUntil(" " + DONE);
    output.lines().filter(line -> line.startsWith("lost ")).forEach(System.err::println);
    return (int) Child.number(output, "^(\\d+) " + DONE + "$");
  }

  private static void pause(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    for (long left = time.toNanos(); left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  private static double millisSince(long start) {
    return (System.nanoTime() - start) / 1e6;
  }

  /** A client and a server in new JVMs. */
  private final class Pair implements AutoCloseable {
    final Child server = start();
    final Child client = start();

    Pair() throws IOException {}

    private Child start() throws IOException {
      return Child.peer(checkout, "scale");
    }

    int listen() throws IOException {
      return ask(server, "listen");
    }

    /** Has the client do something, and counts the processor time of both. */
    Cost step(String command) throws IOException {
      double cpu = cpuMillis();
      long start = System.nanoTime();
      int working = ask(client, command);
      return new Cost(millisSince(start), cpuMillis() - cpu, working);
    }

    void reset() throws IOException {
      ask(client, "reset");
      ask(server, "reset");
    }

    double cpuMillis() throws IOException {
      return (double) client.cpuTime().plus(server.cpuTime()).toMillis();
    }

    /** Closing thousands of channels in order would only take time. */
    @Override
    public void close() {
      client.kill();
      server.kill();
    }
  }
}
