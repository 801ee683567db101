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
import org.hotverbs.tools.bench.Bench;
import org.hotverbs.tools.bench.Benchmark;
import org.hotverbs.tools.bench.MessageBench;
import org.hotverbs.tools.bench.MessagePlan;
import org.hotverbs.tools.bench.Plan;
import org.hotverbs.tools.bench.Result;
import org.hotverbs.tools.bench.Schedule;
import org.hotverbs.tools.bench.Style;
import org.hotverbs.tools.bench.Warmup;
import org.hotverbs.tools.pingpong.Rendezvous;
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
  // As in perftest.
  private static final int INLINE_SEND_BYTES = 236;
  private static final int INLINE_WRITE_BYTES = 220;
  private static final int MAX_SECONDS = 3600;

  /** What carries the traffic. */
  private enum Subject {
    SEND,
    WRITE,
    READ,
    ATOMIC,
    CHANNEL,
    SOCKET
  }

  @Parameters(
      index = "0",
      paramLabel = "send|write|read|atomic|channel|socket",
      description =
          "An operation of a queue pair, messages on a channel, or the same on a TCP socket.")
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
      names = {"-D", "--duration"},
      paramLabel = "SECONDS",
      description = "Measure for about this long, in place of -n.")
  @Nullable Double duration;

  @Option(
      names = "--style",
      paramLabel = "STYLE",
      description =
          "How a channel or socket is called: blocking or polling; a channel also futures or nocopy. Default: blocking.")
  @Nullable String style;

  @Option(names = "--tcp", description = "Keep the channel on TCP, as between hosts with no NIC.")
  boolean tcp;

  @Option(names = "--encrypt", description = "Encrypt the channel, as a secret does.")
  boolean encrypt;

  @Option(
      names = "--pause",
      paramLabel = "SECONDS",
      description =
          "How long a channel or socket rests after each round trip of lat. Default: not at all.")
  double pause;

  @Option(
      names = {"-e", "--events"},
      description = "Sleep on a queue pair's completions, rather than poll.")
  boolean events;

  @Option(
      names = "--warmup",
      paramLabel = "SECONDS",
      description =
          "How long the same traffic runs first. Default: until the JIT compiler is idle.")
  @Nullable Double warmup;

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
      names = {"-I", "--inline-size"},
      paramLabel = "SIZE",
      description =
          "Sends and writes up to this size go inline. Default: 236 and 220 for lat, as far as the device can, and 0 for bw.")
  @Nullable Integer inlineBytes;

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
    Subject subject = choice(Subject.values(), operation);
    Plan.Measure how = choice(Plan.Measure.values(), measure);
    Schedule schedule = schedule(how);
    within("--port", port, 1, 65535);
    if (listen ? host != null : bind != null) {
      throw new IllegalArgumentException(
          "a server takes --listen and perhaps --bind; a client takes HOST");
    }
    boolean messages = subject == Subject.CHANNEL || subject == Subject.SOCKET;
    if ((tcp || encrypt) && subject != Subject.CHANNEL) {
      throw new IllegalArgumentException(
          (tcp ? "--tcp" : "--encrypt") + " is for channel, not " + operation);
    }
    if (pause != 0 && (!messages || how != Plan.Measure.LAT)) {
      throw new IllegalArgumentException("--pause is for channel lat and socket lat");
    }
    if (messages) {
      measureMessages(manager, messagePlan(subject, how), schedule, output);
    } else {
      measureQueuePairs(manager, plan(how), schedule, output);
    }
  }

  private void measureQueuePairs(DeviceManager manager, Plan plan, Schedule schedule, Output output)
      throws IOException, InterruptedException {
    ConnectOptions.Builder connection = ConnectOptions.builder();
    Optional.ofNullable(mtu).ifPresent(connection::mtu);
    ContextOptions.Builder source = ContextOptions.builder();
    Optional.ofNullable(gid).ifPresent(source::gidIndex);
    RdmaDevice chosen = device.in(manager);
    if (inlineBytes != null) {
      within("--inline-size", inlineBytes, 0, chosen.capabilities().maxInlineBytes());
    }
    try (RdmaContext context = chosen.open(source.build())) {
      Result result = play(new Bench(context, plan, connection.build()), schedule, output);
      report(chosen.name(), plan.size(), events ? "events" : "polling", result, output);
    }
  }

  private void measureMessages(
      DeviceManager manager, MessagePlan plan, Schedule schedule, Output output)
      throws IOException, InterruptedException {
    RdmaDevice chosen = device.in(manager);
    Result result = play(new MessageBench(manager, chosen, plan), schedule, output);
    report(
        plan.socket() ? null : plan.tcp() ? "tcp" : chosen.name(),
        plan.size(),
        word(plan.style()),
        result,
        output);
  }

  private Result play(Benchmark benchmark, Schedule schedule, Output output)
      throws IOException, InterruptedException {
    if (listen) {
      try (Rendezvous client = Rendezvous.answer(listeningAddresses(benchmark), output::progress)) {
        return benchmark.runServer(client.socket());
      }
    }
    if (host != null) {
      try (Rendezvous server = Rendezvous.call(address(host))) {
        return benchmark.runClient(server.socket(), schedule);
      }
    }
    return benchmark.runBothEnds(schedule);
  }

  private Schedule schedule(Plan.Measure how) {
    Warmup warm =
        warmup == null ? Warmup.untilCompiled() : Warmup.of(seconds("--warmup", warmup, 0));
    if (duration == null) {
      int count = Objects.requireNonNullElse(iterations, how == Plan.Measure.LAT ? 1000 : 5000);
      return Schedule.counted(warm, within("--iters", count, 1, Integer.MAX_VALUE));
    }
    if (iterations != null) {
      throw new IllegalArgumentException("give --iters or --duration, not both");
    }
    return Schedule.timed(warm, seconds("--duration", duration, 0.001));
  }

  private static Duration seconds(String option, double value, double min) {
    if (!(value >= min && value <= MAX_SECONDS)) {
      throw new IllegalArgumentException(
          option + " must be from " + min + " to " + MAX_SECONDS + " seconds, not " + value);
    }
    return Duration.ofNanos(Math.round(value * 1e9));
  }

  private int bytes(Plan.Measure how, boolean atomic) {
    int usual = atomic ? Long.BYTES : how == Plan.Measure.LAT ? 2 : 65536;
    return within("--size", Objects.requireNonNullElse(size, usual), 1, MAX_SIZE);
  }

  private boolean shapesTheSendQueue() {
    return depth != DEFAULT_DEPTH || postList != 1 || signalEvery != null;
  }

  private MessagePlan messagePlan(Subject subject, Plan.Measure how) {
    if (shapesTheSendQueue() || gid != null || mtu != null || inlineBytes != null || events) {
      throw new IllegalArgumentException(
          "-t, -l, -Q, -I, -g, -m and -e are for send, write, read and atomic, not " + operation);
    }
    Style chosen = style == null ? Style.BLOCKING : choice(Style.values(), style);
    boolean socket = subject == Subject.SOCKET;
    if (socket && chosen != Style.BLOCKING && chosen != Style.POLLING) {
      throw new IllegalArgumentException("a socket's style is blocking or polling, not " + style);
    }
    return new MessagePlan(
        socket, tcp, encrypt, chosen, how, bytes(how, false), seconds("--pause", pause, 0));
  }

  private Plan plan(Plan.Measure how) {
    Plan.Operation what = choice(Plan.Operation.values(), operation);
    boolean latency = how == Plan.Measure.LAT;
    boolean atomic = what == Plan.Operation.ATOMIC;
    int bytes = bytes(how, atomic);
    if (style != null) {
      throw new IllegalArgumentException(
          "--style is for channel and socket; a queue pair polls, or sleeps with -e");
    }
    if (events && latency && what == Plan.Operation.WRITE) {
      throw new IllegalArgumentException(
          "a write wakes nobody at its target: leave out -e, or measure send lat");
    }
    if (events && !listen && host == null) {
      throw new IllegalArgumentException(
          "one thread cannot sleep for both ends: with -e, give --listen or HOST");
    }
    if (atomic && bytes != Long.BYTES) {
      throw new IllegalArgumentException("an atomic has 8 bytes, not " + bytes);
    }
    if (latency && shapesTheSendQueue()) {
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
    int inline = inlineBytes(what, latency);
    return latency
        ? new Plan(what, how, bytes, 1, 1, 1, inline, events)
        : new Plan(what, how, bytes, depth, postList, every, inline, events);
  }

  private int inlineBytes(Plan.Operation what, boolean latency) {
    boolean send = what == Plan.Operation.SEND;
    if (send || what == Plan.Operation.WRITE) {
      int usual = send ? INLINE_SEND_BYTES : INLINE_WRITE_BYTES;
      return Objects.requireNonNullElse(inlineBytes, latency ? usual : 0);
    } else if (inlineBytes != null) {
      throw new IllegalArgumentException("-I is for send and write, not " + operation);
    }
    return 0;
  }

  private static <T extends Enum<T>> T choice(T[] values, String word) {
    List<String> words = Stream.of(values).map(BenchCommand::word).toList();
    if (!words.contains(word)) {
      throw new IllegalArgumentException(
          "expected one of " + String.join(", ", words) + ", not '" + word + "'");
    }
    return values[words.indexOf(word)];
  }

  private static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  private List<InetSocketAddress> listeningAddresses(Benchmark bench) {
    return bind != null
        ? List.of(address(bind))
        : Rendezvous.loopbackAnd(bench.gid().stream(), port);
  }

  private InetSocketAddress address(String text) {
    return Addresses.resolve(Addresses.parse(text, port));
  }

  private void report(
      @Nullable String used, int bytes, String usedStyle, Result result, Output output) {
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
            used,
            "operation",
            operation,
            "measure",
            measure,
            "size",
            bytes,
            "iterations",
            result.iterations(),
            "style",
            usedStyle),
        () ->
            output.table(
                "DEVICE BYTES ITERATIONS MEDIAN(us) P99(us) MB/s MESSAGES/s",
                List.of(result),
                row ->
                    List.of(
                        Objects.requireNonNullElse(used, "-"),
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
