package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Takes the samples of one suite on this JDK: {@code CHECKOUT SUITE ROUNDS [PART...]}. The script
 * {@code run} starts it.
 */
@SuppressWarnings("SystemOut")
public final class Runner {
  static final int PORT = 18777;

  private static final Pattern SAMPLE = Pattern.compile("sample (\\S+) (\\S+)");

  // Under emulation the JIT compilers run for minutes, and the guest would put both ends on the
  // other core.
  private static final String ON_FIRST_CORE = "taskset -c 0";
  private static final String ON_SECOND_CORE = "taskset -c 1";

  private static final int PERFTEST_ATTEMPTS = 20;

  private final Path checkout;
  private final Path work;

  private Runner(Path checkout) {
    this.checkout = checkout;
    work = checkout.resolve("itests/benchmarks/target");
  }

  public static void main(String[] arguments) throws IOException {
    Runner runner = new Runner(Path.of(arguments[0]));
    int rounds = Integer.parseInt(arguments[2]);
    if (arguments[1].equals("lab")) {
      runner.lab(rounds);
      return;
    }
    for (int round = 1; round <= rounds; round++) {
      System.err.printf(
          "%s on JDK %d, round %d of %d%n",
          arguments[1], Runtime.version().feature(), round, rounds);
      switch (arguments[1]) {
        case "binding" -> runner.binding();
        case "scaling" -> {
          runner.probe("scaling", "");
          runner.probe("memory", "-Xint -XX:+UseSerialGC -XX:MarkSweepDeadRatio=0 -XX:-UseTLAB");
        }
        case "shm" -> new SoftSuite(runner.checkout, runner.work, runner::record).sharedMemory();
        case "soft" -> new SoftSuite(runner.checkout, runner.work, runner::record).udp();
        case "libfabric" -> new SoftSuite(runner.checkout, runner.work, runner::record).libfabric();
        case "swap" -> new SwapSuite(runner.checkout, runner::record).run();
        case "channels" ->
            new ChannelSuite(runner.checkout, runner::record)
                .run(List.of(arguments).subList(3, arguments.length));
        case "hosts" -> new HostsSuite(runner.checkout, runner.work, runner::record).run();
        case "encryption" ->
            new EncryptionSuite(runner.checkout, runner.work, runner::record).run();
        case "netty" ->
            new NettySuite(runner.work, runner::record)
                .run(List.of(arguments).subList(3, arguments.length));
        case "agent" ->
            new AgentSuite(runner.checkout, runner::record)
                .run(List.of(arguments).subList(3, arguments.length));
        case "spark" -> new SparkSuite(runner.checkout, runner::record).run();
        default -> throw new IllegalArgumentException("there is no suite " + arguments[1]);
      }
    }
  }

  private void binding() throws IOException {
    record("c.single", program("loop", "1", "1"));
    record("c.batch", program("loop", "32", "1"));
    record("c.threads.2", program("loop", "1", "2"));
    probe("binding", "");
  }

  /** Runs one of the C programs, which print one number. */
  private double program(String name, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(work.resolve(name).toString()));
    Collections.addAll(command, arguments);
    try (Child program = new Child(Map.of(), command)) {
      return Double.parseDouble(program.finish());
    }
  }

  private void probe(String probe, String javaOptions) throws IOException {
    String tree = Files.createTempDirectory(work, "sysfs").toString();
    Map<String, String> environment =
        Map.of(
            "LD_LIBRARY_PATH",
            work.toString(),
            "JAVA_OPTS",
            System.getenv().getOrDefault("JAVA_OPTS", "") + " " + javaOptions);
    try (Shell shell =
        new Shell(List.of(), checkout, environment, "--sysfs", tree, "--dev", tree)) {
      String output =
          shell.run(
              "felix:start "
                  + work.resolve("hotverbs-benchmarks.jar").toUri()
                  + "; probe:"
                  + probe);
      if (output.contains("Exception") || !SAMPLE.matcher(output).find()) {
        throw new IOException("probe:" + probe + " failed:\n" + output);
      }
      for (Matcher sample = SAMPLE.matcher(output); sample.find(); ) {
        record(sample.group(1), Double.parseDouble(sample.group(2)));
      }
    }
  }

  /**
   * One pair of JVMs serves all rounds, since starting and warming one takes a minute under
   * emulation.
   */
  private void lab(int rounds) throws IOException {
    try (Shell server = new Shell(words(ON_SECOND_CORE), checkout, Map.of());
        Shell client = new Shell(words(ON_FIRST_CORE), checkout, Map.of())) {
      client.bench(server, "write bw -g 1", "-n 256 -d rxe0 --warmup 20", "-d rxe1");
      client.bench(server, "send lat -g 1", "-d rxe0 --warmup 90", "-d rxe1");
      for (int round = 1; round <= rounds; round++) {
        System.err.printf(
            "lab on JDK %d, round %d of %d%n", Runtime.version().feature(), round, rounds);
        String options = " -d rxe0 --warmup 2";
        record(
            "rxe.latency",
            Shell.field(
                client.bench(server, "send lat -g 1", "-n 3000" + options, "-d rxe1"),
                "medianMicros"));
        record("perftest.latency", perftest("ib_send_lat -s 2 -n 3000", 4));
        record(
            "rxe.bandwidth",
            Shell.field(
                client.bench(server, "write bw -g 1", "-n 256" + options, "-d rxe1"),
                "megabytesPerSecond"));
        record("perftest.bandwidth", perftest("ib_write_bw -s 65536 -n 256", 3));
      }
    }
  }

  private static double perftest(String test, int column) throws IOException {
    String both = " " + test + " -F -x 1 -p " + PORT;
    String output;
    int attempts = 0;
    do { // On a busy host it can fail to calibrate its clock.
      output =
          pair(Map.of(), ON_SECOND_CORE + both + " -d rxe1", ON_FIRST_CORE + both + " -d rxe0");
    } while (output.contains("Correlation coefficient") && ++attempts < PERFTEST_ATTEMPTS);
    return Child.number(output, "^ *(?:[\\d.]+\\s+){" + column + "}([\\d.]+)");
  }

  /** Runs a peer's server and client, and returns the client's output. */
  static String pair(Map<String, String> environment, String serverLine, String clientLine)
      throws IOException {
    try (Child server = new Child(environment, words(serverLine))) {
      server.awaitListener(PORT);
      try (Child client = new Child(environment, words(clientLine + " 127.0.0.1"))) {
        return client.finish();
      }
    }
  }

  private static List<String> words(String line) {
    return List.of(line.strip().split(" +", -1));
  }

  private void record(String name, double value) throws IOException {
    Samples.append(work.resolve("samples.tsv"), Runtime.version().feature(), name, value);
  }
}
