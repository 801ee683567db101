package org.hotverbs.shell;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.tools.pingpong.PingPong;
import org.hotverbs.tools.pingpong.Rendezvous;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Plays either end of ibv_rc_pingpong: the server when there is no HOST.")
final class PingPongCommand extends RdmaCommand {
  @Mixin DeviceOption device = new DeviceOption();

  @Option(
      names = {"-i", "--ib-port"},
      paramLabel = "N",
      description = "The device's port. Default: the first active one.")
  @Nullable Integer devicePort;

  @Option(
      names = {"-g", "--gid-idx"},
      paramLabel = "GID",
      description = "The index of the source address. Default: a routable RoCE v2 one.")
  @Nullable Integer gid;

  @Option(
      names = {"-s", "--size"},
      paramLabel = "SIZE",
      description = "Bytes in a message. Default: 4096.")
  int size = 4096;

  @Option(
      names = {"-n", "--iters"},
      paramLabel = "ITERS",
      description = "Round trips. Default: 1000.")
  int iterations = 1000;

  @Option(
      names = {"-m", "--mtu"},
      paramLabel = "MTU",
      description = "The path MTU, the same at both ends. Default: 1024.")
  int mtu = 1024;

  @Option(
      names = {"-p", "--port"},
      paramLabel = "PORT",
      description = "The TCP port on which the ends meet. Default: 18515.")
  int port = 18515;

  @Option(
      names = "--listen",
      paramLabel = "ADDRESS",
      description = "Where the server waits. Default: loopback and the device's own address.")
  @Nullable String listen;

  @Parameters(arity = "0..1", paramLabel = "HOST", description = "The server to connect to.")
  @Nullable String host;

  @Override
  void run(DeviceManager manager, Output output) throws IOException, InterruptedException {
    within("--size", size, 0, 1 << 30);
    within("--iters", iterations, 1, Integer.MAX_VALUE);
    within("--port", port, 1, 65535);
    ConnectOptions connection = ConnectOptions.builder().mtu(mtu).build();
    ContextOptions.Builder source = ContextOptions.builder();
    Optional.ofNullable(devicePort).ifPresent(source::port);
    Optional.ofNullable(gid).ifPresent(source::gidIndex);
    RdmaDevice chosen = device.in(manager);
    try (RdmaContext context = chosen.open(source.build())) {
      PingPong game = new PingPong(context, size, connection);
      output.line("  local address:  " + describe(game.local()));
      try (Rendezvous exchange =
          host != null
              ? Rendezvous.call(address(host))
              : Rendezvous.answer(listeningAddresses(game.local().gid()), output::progress)) {
        output.line(
            "  remote address: " + describe(exchange.exchange(game.local(), mtu, game::connect)));
      }
      report(chosen, game.play(iterations, host != null), output);
    }
  }

  private List<InetSocketAddress> listeningAddresses(GidAddress own) {
    if (listen != null) {
      return List.of(address(listen));
    }
    return Rendezvous.loopbackAnd(Stream.of(own), port);
  }

  private InetSocketAddress address(String text) {
    return Addresses.resolve(Addresses.parse(text, port));
  }

  private void report(RdmaDevice used, Duration elapsed, Output output) {
    long bytes = 2L * size * iterations;
    double micros = elapsed.toNanos() / 1e3;
    output.result(
        Documents.object(
            "device",
            used.name(),
            "bytes",
            bytes,
            "iterations",
            iterations,
            "seconds",
            micros / 1e6,
            "microsPerIteration",
            micros / iterations),
        () -> {
          output.line(
              String.format(
                  Locale.ROOT,
                  "%d bytes in %.2f seconds = %.2f Mbit/sec",
                  bytes,
                  micros / 1e6,
                  bytes * 8.0 / micros));
          output.line(
              String.format(
                  Locale.ROOT,
                  "%d iters in %.2f seconds = %.2f usec/iter",
                  iterations,
                  micros / 1e6,
                  micros / iterations));
        });
  }

  private static String describe(VerbsEndpoint end) {
    return String.format(
        "LID 0x%04x, QPN 0x%06x, PSN 0x%06x, GID %s",
        end.lid(), end.queuePair(), end.psn(), end.gid());
  }
}
