package org.hotverbs.shell;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.tools.conformance.Facts;
import org.hotverbs.tools.conformance.Outcome;
import org.hotverbs.tools.conformance.Suite;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description =
        "Runs the conformance suite on a device, and prints a report to attach to a bug. Exits with 1 if a test fails.")
final class ConformanceCommand extends RdmaCommand {
  @Mixin DeviceOption device = new DeviceOption();

  @Option(
      names = "--peer",
      paramLabel = "DEV",
      description = "The device of this host at the other end. Default: the same device.")
  @Nullable String peerName;

  @Override
  void run(DeviceManager manager, Output output) throws IOException, InterruptedException {
    RdmaDevice tested = device.in(manager);
    RdmaDevice peer = peerName == null ? tested : manager.device(peerName);
    if (!manager.resources().isEmpty()) {
      throw new CommandFailed(
          CommandFailed.FAILURE,
          "the suite swaps drivers and counts open queues, and this runtime has some in use: run 'hotverbs conformance' by itself, without attach");
    }
    Suite suite = new Suite();
    if (device.name == null && tested.info().subsystem() == DeviceInfo.Subsystem.SOFTWARE) {
      output.progress(
          "no NIC is usable, so this tests " + tested.name() + "; 'hotverbs doctor' says why");
    }
    Map<String, @Nullable Object> host = Facts.ofHost();
    List<Map<String, @Nullable Object>> devices =
        Stream.of(tested.name(), peer.name())
            .distinct()
            .map(name -> Facts.of(manager, manager.device(name)))
            .toList();
    // As it goes, so that a run that is cut short still leaves a report.
    print(host, output);
    devices.forEach(facts -> print(facts, output));
    List<Outcome> outcomes = new ArrayList<>();
    suite.run(
        manager,
        tested.name(),
        peer.name(),
        outcome -> {
          outcomes.add(outcome);
          print(outcome, output);
        });
    long passed = count(outcomes, "passed");
    long skipped = count(outcomes, "skipped");
    long failed = count(outcomes, "failed");
    output.result(
        Documents.object(
            "host",
            host,
            "devices",
            devices,
            "tests",
            outcomes.stream().map(ConformanceCommand::document).toList(),
            "passed",
            passed,
            "skipped",
            skipped,
            "failed",
            failed),
        () -> {
          output.line("");
          output.line(passed + " passed, " + skipped + " skipped, " + failed + " failed");
        });
    if (failed > 0 || passed == 0) {
      throw new CommandFailed(
          CommandFailed.FAILURE,
          tested.name()
              + " did not pass; if 'hotverbs doctor' finds no cause, attach this report to a bug");
    }
  }

  private static void print(Map<String, @Nullable Object> facts, Output output) {
    facts.forEach(
        (key, value) ->
            output.line(String.format(Locale.ROOT, "%-16s %s", key, Objects.toString(value, "-"))));
    output.line("");
  }

  private static void print(Outcome test, Output output) {
    output.line(
        String.format(Locale.ROOT, "%-7s %7.3f s  %s", test.result(), test.seconds(), test.name()));
    test.detail().lines().forEach(line -> output.line("    " + line));
  }

  private static long count(List<Outcome> outcomes, String result) {
    return outcomes.stream().filter(outcome -> outcome.result().equals(result)).count();
  }

  private static Object document(Outcome test) {
    return Documents.object(
        "name",
        test.name(),
        "result",
        test.result(),
        "seconds",
        test.seconds(),
        "detail",
        test.detail().isEmpty() ? null : test.detail());
  }
}
