package org.hotverbs.itest.agent;

import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * One process of the tests or the benchmarks, whose argument names a {@link Program}. It reads
 * commands by line, answers each with {@code NUMBER done}, and ends with its input.
 */
@SuppressWarnings("SystemOut")
public final class Peer {
  private final Program program;
  private final List<Callable<?>> connections = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicLong operations = new AtomicLong();
  private List<Future<Long>> running = List.of();
  private volatile boolean stopping;
  private long startedAt;

  private Peer(Program program) {
    this.program = program;
  }

  public static void main(String[] arguments) {
    try (Scanner in = new Scanner(System.in, StandardCharsets.UTF_8)) {
      Peer peer = new Peer(program(arguments[0]));
      while (in.hasNext()) {
        System.out.println(peer.obey(in.next(), in.nextInt()) + " done");
      }
    } catch (Exception e) {
      e.printStackTrace(System.out);
    }
    Runtime.getRuntime().halt(0);
  }

  private static Program program(String name) throws ReflectiveOperationException {
    return Class.forName(Peer.class.getPackageName() + "." + name + "Program")
        .asSubclass(Program.class)
        .getDeclaredConstructor()
        .newInstance();
  }

  private double obey(String command, int number) throws Exception {
    switch (command) {
      case "serve" -> program.serve(number);
      case "connect" -> connections.add(program.connect(number));
      case "start" -> start(number);
      case "more" -> awaitOperations(operations.get() + number);
      case "stop" -> {
        return stop();
      }
      case "compiled" -> {
        return (double) ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
      }
      case "moved" -> {
        return Wires.of(number).stream().filter(device -> !device.equals("tcp")).count();
      }
      default -> throw new IllegalArgumentException("there is no command " + command);
    }
    return 0;
  }

  /** Keeps so many connections busy, each on its own thread. */
  private void start(int count) {
    stopping = false;
    startedAt = System.nanoTime();
    running =
        connections.subList(0, count).stream()
            .map(call -> threads.submit(() -> repeat(call)))
            .toList();
  }

  private long repeat(Callable<?> operation) throws Exception {
    long count = 0;
    for (; !stopping; count++) {
      operation.call();
      operations.lazySet(operations.getPlain() + 1);
    }
    return count;
  }

  private void awaitOperations(long total) throws Exception {
    while (operations.get() < total) {
      for (Future<Long> loop : running) {
        if (loop.isDone()) {
          loop.get();
        }
      }
      LockSupport.parkNanos(10_000_000);
    }
  }

  /** Returns the operations a second. */
  private double stop() throws Exception {
    stopping = true;
    long count = 0;
    for (Future<Long> loop : running) {
      count += loop.get();
    }
    return count * 1e9 / (System.nanoTime() - startedAt);
  }
}
