package org.hotverbs.shell;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Domain;
import org.hotverbs.discovery.Host;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.shell.health.ChannelFindings;
import org.hotverbs.shell.health.Doctor;
import org.hotverbs.shell.health.Finding;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Finds what stands in RDMA's way, and says how to fix it. Exits with 1 if something does.")
final class DoctorCommand extends RdmaCommand {
  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "How long to watch the error counters (default: 1).")
  int seconds = 1;

  @Parameters(
      arity = "0..1",
      paramLabel = "HOST:PORT",
      description = "Try the way to this listener step by step, in place of examining the host.")
  @Nullable String listener;

  @Option(
      names = {"--secret", "--token"},
      paramLabel = "TEXT",
      description =
          "The listener's secret or token. Default: "
              + TransferCommand.TOKEN_VARIABLE
              + ", which other users cannot see.")
  @Nullable String secret;

  @Option(names = "--no-encryption", description = "The listener has its encryption turned off.")
  boolean noEncryption;

  @Mixin FabricFlags fabric = new FabricFlags();

  @Override
  void run(DeviceManager manager, Output output) throws IOException, InterruptedException {
    if (listener == null) {
      examineHost(manager, output);
    } else {
      ChannelOptions.Builder options = ChannelOptions.builder().fabric(fabric.options());
      Optional.ofNullable(secret)
          .or(() -> Optional.ofNullable(System.getenv(TransferCommand.TOKEN_VARIABLE)))
          .ifPresent(text -> options.secret(text).encryption(!noEncryption));
      PathReport.print(manager, options, listener, output);
    }
  }

  private void examineHost(DeviceManager manager, Output output)
      throws IOException, InterruptedException {
    Duration watch = Duration.ofSeconds(within("--seconds", seconds, 0, 3600));
    List<Finding> findings =
        new ArrayList<>(
            new Doctor(manager, Path.of("/proc/self"), Host::netdevs)
                .examine(() -> Thread.sleep(watch.toMillis())));
    installation
        .settings()
        .problems()
        .forEach(
            problem ->
                findings.add(
                    new Finding(
                        Finding.Severity.WARNING,
                        null,
                        problem,
                        "edit that file; 'hotverbs settings' shows what applies")));
    installation
        .deployProblems()
        .forEach(
            it -> findings.add(new Finding(Finding.Severity.WARNING, null, it.cause(), it.fix())));
    findings.addAll(ChannelFindings.of(Domain.channels()));
    findings.sort(Comparator.comparing(Finding::severity));
    output.result(
        findings.stream()
            .map(
                it ->
                    Documents.object(
                        "severity",
                        it.severity().word(),
                        "device",
                        it.device(),
                        "problem",
                        it.problem(),
                        "fix",
                        it.fix()))
            .toList(),
        () ->
            findings.forEach(
                it -> {
                  output.line(it.severity().word() + ": " + it.problem());
                  output.line("  fix: " + it.fix());
                }));
    long errors = findings.stream().filter(it -> it.severity() == Finding.Severity.ERROR).count();
    if (errors > 0) {
      throw new CommandFailed(
          CommandFailed.FAILURE,
          errors + (errors == 1 ? " problem stands" : " problems stand") + " in RDMA's way");
    }
    if (!json) {
      output.line("nothing stands in RDMA's way");
    }
  }
}
