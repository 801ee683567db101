package org.hotverbs.benchmarks;

import static org.hotverbs.benchmarks.Row.NONE;
import static org.hotverbs.benchmarks.Row.atLeast;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.hotverbs.benchmarks.Row.Comparison;
import org.hotverbs.benchmarks.Row.Target;

/**
 * One round of the programs of {@code itests/agent}, with the agent and without. Each arm has a
 * server and a client of its own. Once all are warm they take turns, several times.
 */
final class AgentSuite {
  private enum Program {
    KAFKA("Kafka", "one record end to end", 1.5),
    TOMCAT("Tomcat", "the JDK's HTTP client", 1.8),
    H2("H2", "a query over JDBC", 4);

    final String title;
    final String work;
    final double target;

    Program(String title, String work, double target) {
      this.title = title;
      this.work = work;
      this.target = target;
    }
  }

  private enum Arm {
    TCP,
    AGENT,
    ALWAYS,
    SPINNING,
    UNLISTED
  }

  private static final int FIRST_PORT = 7001;
  private static final int YOUNG_SECONDS = 10;
  private static final int TURN_SECONDS = 2;
  private static final int TURNS = 3;
  private static final int MANY = 8;
  private static final int BUSY_PROCESSES = 4;
  private static final int MOST_WARM_UP_SECONDS = 100;
  private static final int LOOK_SECONDS = 4;

  /** The compilers of both ends count as idle if they work for less than this between two looks. */
  private static final int IDLE_COMPILER_MILLIS = 300;

  private static final Duration LONGEST_LIFE = Duration.ofMinutes(20);

  private final Path checkout;
  private final Samples.Recorder samples;

  AgentSuite(Path checkout, Samples.Recorder samples) {
    this.checkout = checkout;
    this.samples = samples;
  }

  static List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    for (Program program : Program.values()) {
      String work = program.title + ", " + program.work;
      add(rows, program, work, "one", Arm.AGENT, atLeast(program.target));
      add(
          rows,
          program,
          program.title + " with upgrade=always",
          "one",
          Arm.ALWAYS,
          atLeast(program.target));
      add(rows, program, program.title + " on TCP that spins", "one", Arm.SPINNING, NONE);
      add(
          rows,
          program,
          program.title + " with eight connections",
          "many",
          Arm.AGENT,
          atLeast(0.9));
      add(
          rows,
          program,
          program.title + " in its first ten seconds",
          "young",
          Arm.AGENT,
          atLeast(0.9));
      add(
          rows,
          program,
          program.title + " beside four busy processes",
          "busy",
          Arm.AGENT,
          atLeast(0.9));
    }
    add(rows, Program.H2, "H2 on a port that is not listed", "one", Arm.UNLISTED, NONE);
    return rows;
  }

  private static void add(
      List<Row> rows, Program program, String title, String load, Arm arm, Target target) {
    String ours = name(program, arm, load);
    String theirs = name(program, Arm.TCP, load);
    rows.add(new Row(title + ", against TCP", "/s", ours, theirs, Comparison.RATIO, target));
    rows.add(
        new Row(
            title + ", CPU for one, against TCP",
            "µs",
            ours + ".cpu",
            theirs + ".cpu",
            Comparison.RATIO,
            NONE));
  }

  private static String name(Program program, Arm arm, String load) {
    return ("agent." + program + "." + arm + "." + load).toLowerCase(Locale.ROOT);
  }

  void run(List<String> parts) throws IOException {
    for (Program program : Program.values()) {
      if (parts.isEmpty() || parts.contains(program.title.toLowerCase(Locale.ROOT))) {
        measureYoung(program);
        Map<Arm, Pair> pairs = new EnumMap<>(Arm.class);
        try {
          for (Arm arm : Arm.values()) {
            if (arm != Arm.UNLISTED || program == Program.H2) {
              Pair pair = new Pair(program, arm);
              pairs.put(arm, pair);
              pair.warmUp();
            }
          }
          compare(pairs.values(), Stream.of(Arm.TCP, Arm.AGENT).map(pairs::get).toList());
        } finally {
          for (Pair pair : pairs.values()) {
            pair.close();
          }
        }
      }
    }
  }

  /** No other JVM runs meanwhile, since it might still be compiling. */
  private void measureYoung(Program program) throws IOException {
    for (int turn = 0; turn < TURNS; turn++) {
      for (Arm arm : List.of(Arm.TCP, Arm.AGENT)) {
        try (Pair pair = new Pair(program, arm)) {
          pair.connect();
          pair.measure("young", 1, YOUNG_SECONDS);
        }
      }
    }
  }

  @SuppressWarnings("try")
  private static void compare(Collection<Pair> all, List<Pair> withDefaults) throws IOException {
    takeTurns(all, "one", 1);
    for (Pair pair : withDefaults) {
      for (int i = 1; i < MANY; i++) {
        pair.client.ask("connect " + pair.port);
      }
      pair.work(MANY, 8 * TURN_SECONDS);
    }
    takeTurns(withDefaults, "many", MANY);
    try (BusyProcesses busy = new BusyProcesses(BUSY_PROCESSES)) {
      takeTurns(withDefaults, "busy", 1);
    }
  }

  private static void takeTurns(Collection<Pair> pairs, String load, int connections)
      throws IOException {
    for (int turn = 0; turn < TURNS; turn++) {
      for (Pair pair : pairs) {
        // A connection goes back to TCP while the others have their turns, and needs a second to
        // move again.
        pair.work(connections, TURN_SECONDS);
        pair.measure(load, connections, TURN_SECONDS);
      }
    }
  }

  private final class Pair implements AutoCloseable {
    final Program program;
    final Arm arm;
    final int port;
    final Child server;
    final Child client;

    Pair(Program program, Arm arm) throws IOException {
      this.program = program;
      this.arm = arm;
      port = FIRST_PORT + arm.ordinal();
      server = start();
      client = start();
    }

    void connect() throws IOException {
      server.ask("serve " + port);
      client.ask("connect " + port);
    }

    void warmUp() throws IOException {
      connect();
      client.ask("start 1");
      // Only H2's one connection is busy enough to move by itself.
      boolean moves = arm == Arm.ALWAYS || (arm == Arm.AGENT && program == Program.H2);
      double before = 0;
      for (int seconds = 0; seconds < MOST_WARM_UP_SECONDS; seconds += LOOK_SECONDS) {
        LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(LOOK_SECONDS));
        double compiled = server.ask("compiled 0") + client.ask("compiled 0");
        if (compiled - before < IDLE_COMPILER_MILLIS
            && (!moves || client.ask("moved " + port) > 0)) {
          break;
        }
        before = compiled;
      }
      client.ask("stop 0");
    }

    double work(int connections, int seconds) throws IOException {
      client.ask("start " + connections);
      LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(seconds));
      return client.ask("stop 0");
    }

    void measure(String load, int connections, int seconds) throws IOException {
      Duration before = server.cpuTime().plus(client.cpuTime());
      double rate = work(connections, seconds);
      Duration used = server.cpuTime().plus(client.cpuTime()).minus(before);
      samples.record(name(program, arm, load), rate);
      samples.record(
          name(program, arm, load) + ".cpu", (double) used.toNanos() / 1000 / (rate * seconds));
    }

    @Override
    public void close() throws IOException {
      client.close();
      server.close();
    }

    private Child start() throws IOException {
      Path built = checkout.resolve("itests/agent/target");
      List<String> command =
          new ArrayList<>(
              List.of(
                  System.getProperty("java.home") + "/bin/java",
                  "--enable-native-access=ALL-UNNAMED",
                  "-Xmx512m",
                  "-Djava.io.tmpdir=" + built,
                  "-Dkafka.port=" + port));
      if (arm != Arm.TCP) {
        int listed = arm == Arm.UNLISTED ? 1 : port;
        command.add(
            "-javaagent:" + checkout.resolve("integrations/agent/target/hotverbs-agent.jar"));
        command.add("-Dhotverbs.agent.ports=" + listed);
        command.add("-Dhotverbs.agent.targets=*:" + listed);
        command.add(
            "-Dhotverbs.upgrade="
                + (arm == Arm.ALWAYS ? "always" : arm == Arm.SPINNING ? "never" : "auto"));
      }
      command.addAll(
          List.of(
              "-cp",
              built.resolve("test-classes") + ":" + Files.readString(built.resolve("classpath")),
              "org.hotverbs.itest.agent.Peer",
              program.title));
      return new Child(Map.of(), command, LONGEST_LIFE);
    }
  }
}
