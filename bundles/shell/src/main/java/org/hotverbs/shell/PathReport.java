package org.hotverbs.shell;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.PathStep;
import org.hotverbs.rdma.Rdma;

/** What {@code doctor HOST:PORT} prints. */
final class PathReport {
  private static final Duration GREETING = Duration.ofSeconds(3);

  private PathReport() {}

  static void print(Rdma rdma, ChannelOptions.Builder options, String listener, Output output)
      throws InterruptedException {
    List<PathStep> steps =
        check(
            rdma, options.greetingTimeout(GREETING).build(), TransferCommand.unresolved(listener));
    output.result(
        steps.stream()
            .map(
                it ->
                    Documents.object(
                        "step", ChannelsCommand.word(it.kind()),
                        "passed", it.passed(),
                        "detail", it.detail()))
            .toList(),
        () ->
            steps.forEach(
                it ->
                    output.line(
                        String.format(
                            Locale.ROOT,
                            "%-6s  %-13s  %s",
                            it.passed() ? "ok" : "FAILED",
                            ChannelsCommand.word(it.kind()).replace('_', ' '),
                            it.detail()))));
    for (PathStep step : steps) {
      if (!step.passed()) {
        throw new CommandFailed(
            CommandFailed.FAILURE,
            "the step '"
                + ChannelsCommand.word(step.kind()).replace('_', ' ')
                + "' fails on the way to "
                + listener);
      }
    }
  }

  private static List<PathStep> check(Rdma rdma, ChannelOptions options, InetSocketAddress peer)
      throws InterruptedException {
    try (Endpoint endpoint = Endpoint.open(rdma, options)) {
      return endpoint.check(peer);
    }
  }
}
