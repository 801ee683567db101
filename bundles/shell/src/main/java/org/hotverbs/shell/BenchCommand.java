package org.hotverbs.shell;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.shell.bench.Bench;
import org.hotverbs.shell.bench.Plan;
import org.hotverbs.shell.bench.Result;
import org.hotverbs.shell.bench.Warmup;
import org.hotverbs.shell.pingpong.Rendezvous;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Measures latency or bandwidth as perftest does. Plays both ends unless --listen or HOST is given.")
final class BenchCommand extends RdmaCommand {
  private static final int MAX_SIZE = 1 << 29;
  private static final int DEFAULT_DEPTH = 128;
  private static final int MAX_DEPTH = 1 << 16;
  private static final int MODERATED_BYTES = 8192;

  @Parameters(index = "0", paramLabel = "send|write|read|atomic", description = "The operation.")
  String operation = "";

  @Parameters(index = "1", paramLabel = "lat|bw", description = "Latency or bandwidth.")
  String measure = "";

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "HOST",
      description = "The server to connect to.")
  @Nullable String host;

  @Mixin DeviceOption device = new DeviceOption();

  @Option(
      names = {"-s", "--size"},
      paramLabel = "SIZE",
      description = "Bytes in a message. Default: 2 for lat, 65536 for bw, 8 for atomic.")
  @Nullable Integer size;

  @Option(
      names = {"-n", "--iters"},
      paramLabel = "ITERS",
      description = "Requests to measure. Default: 1000 for lat, 5000 for bw.")
  @Nullable Integer iterations;

  @Option(
      names = "--warmup",
      paramLabel = "SECONDS",
      description =
          "How long the same traffic runs first. Default: until the JIT compiler is idle.")
  @Nullable Integer warmup;

  @Option(
      names = {"-t", "--tx-depth"},
      paramLabel = "N",
      description = "Requests under way in bw. Default: 128.")
  int depth = DEFAULT_DEPTH;

  @Option(
      names = {"-l", "--post-list"},
      paramLabel = "N",
      description = "Requests in one post in bw. Default: 1.")
  int postList = 1;

  @Option(
      names = {"-Q", "--cq-mod"},
      paramLabel = "N",
      description = "Requests for each completion in bw. Default: 100 up to 8 KiB, and 1 above.")
  @Nullable Integer signalEvery;

  @Option(
      names = {"-g", "--gid-idx"},
      paramLabel = "GID",
      description = "The index of the source address. Default: a routable RoCE v2 one.")
  @Nullable Integer gid;

  @Option(
      names = {"-m", "--mtu"},
      paramLabel = "MTU",
      description = "The path MTU, the same at both ends. Default: the largest that both allow.")
  @Nullable Integer mtu;

  @Option(
      names = {"-p", "--port"},
      paramLabel = "PORT",
      description = "The TCP port on which the ends meet. Default: 18515.")
  int port = 18515;

  @Option(names = "--listen", description = "Be the server, for one client.")
  boolean listen;

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "Where the server waits. Default: loopback and the device's own address.")
  @Nullable String bind;

  @Override
  void run(DeviceManager manager, Output output) throws IOException, InterruptedException {
    Plan plan = plan();
    int count =
        within(
            "--iters",
            Objects.requireNonNullElse(
                iterations, plan.measure() == Plan.Measure.LAT ? 1000 : 5000),
            1,
            Integer.MAX_VALUE);
    Warmup warm =
        warmup == null
            ? Warmup.untilCompiled()
            : Warmup.of(Duration.ofSeconds(within("--warmup", warmup, 0, 3600)));
    within("--port", port, 1, 65535);
    if (listen ? host != null : bind != null) {
      throw new IllegalArgumentException(
          "a server takes --listen and perhaps --bind; a client takes HOST");
    }
    ConnectOptions.Builder connection = ConnectOptions.builder();
    Optional.ofNullable(mtu).ifPresent(connection::mtu);
    ContextOptions.Builder source = ContextOptions.builder();
    Optional.ofNullable(gid).ifPresent(source::gidIndex);
    RdmaDevice chosen = device.in(manager);
    try (RdmaContext context = chosen.open(source.build())) {
      Bench bench = new Bench(context, plan, connection.build());
      Result result;
      if (listen) {
        try (Rendezvous client = Rendezvous.answer(listeningAddresses(bench), output::progress)) {
          result = bench.runServer(client.socket());
        }
      } else if (host != null) {
        try (Rendezvous server = Rendezvous.call(address(host))) {
          result = bench.runClient(server.socket(), warm, count);
        }
      } else {
        result = bench.runBothEnds(warm, count);
      }
      report(chosen, plan.size(), result, output);
    }
  }

  private Plan plan() {
    Plan.Operation what = choice(Plan.Operation.values(), operation);
    Plan.Measure how = choice(Plan.Measure.values(), measure);
    boolean latency = how == Plan.Measure.LAT;
    boolean atomic = what == Plan.Operation.ATOMIC;
    int bytes =
        within(
            "--size",
            Objects.requireNonNullElse(size, atomic ? Long.BYTES : latency ? 2 : 65536),
            1,
            MAX_SIZE);
    if (atomic && bytes != Long.BYTES) {
      throw new IllegalArgumentException("an atomic has 8 bytes, not " + bytes);
    }
    if (latency && (depth != DEFAULT_DEPTH || postList != 1 || signalEvery != null)) {
      throw new IllegalArgumentException("lat has one request under way; -t, -l and -Q are for bw");
    }
    within("--tx-depth", depth, 1, MAX_DEPTH);
    within("--post-list", postList, 1, depth);
    // Any more, and the queue could be too full for the next post with no completion to come.
    int most = depth - postList + 1;
    int every =
        within(
            "--cq-mod",
            Objects.requireNonNullElse(
                signalEvery, bytes > MODERATED_BYTES ? 1 : Math.min(100, most)),
            1,
            most);
    return latency
        ? new Plan(what, how, bytes, 1, 1, 1)
        : new Plan(what, how, bytes, depth, postList, every);
  }

  private static <T extends Enum<T>> T choice(T[] values, String word) {
    List<String> words =
        Stream.of(values).map(value -> value.name().toLowerCase(Locale.ROOT)).toList();
    if (!words.contains(word)) {
      throw new IllegalArgumentException(
          "expected one of " + String.join(", ", words) + ", not '" + word + "'");
    }
    return values[words.indexOf(word)];
  }

  private List<InetSocketAddress> listeningAddresses(Bench bench) {
    return bind != null
        ? List.of(address(bind))
        : Rendezvous.loopbackAnd(bench.gid().stream(), port);
  }

  private InetSocketAddress address(String text) {
    return Addresses.resolve(Addresses.parse(text, port));
  }

  private void report(RdmaDevice used, int bytes, Result result, Output output) {
    output.result(
        Documents.object(
            "medianMicros",
            result.medianMicros(),
            "p99Micros",
            result.p99Micros(),
            "megabytesPerSecond",
            result.megabytesPerSecond(bytes),
            "messagesPerSecond",
            result.messagesPerSecond(),
            "device",
            used.name(),
            "operation",
            operation,
            "measure",
            measure,
            "size",
            bytes,
            "iterations",
            result.iterations()),
        () ->
            output.table(
                "DEVICE BYTES ITERATIONS MEDIAN(us) P99(us) MB/s MESSAGES/s",
                List.of(result),
                row ->
                    List.of(
                        used.name(),
                        bytes,
                        row.iterations(),
                        decimal(row.medianMicros()),
                        decimal(row.p99Micros()),
                        decimal(row.megabytesPerSecond(bytes)),
                        Math.round(row.messagesPerSecond()))));
  }

  private static String decimal(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }
}
