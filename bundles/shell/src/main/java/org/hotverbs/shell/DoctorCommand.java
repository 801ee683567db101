package org.hotverbs.shell;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.shell.health.DeployedJars;
import org.hotverbs.shell.health.Doctor;
import org.hotverbs.shell.health.Finding;
import org.hotverbs.shell.settings.SettingsFiles;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description =
        "Finds what stands in RDMA's way, and says how to fix it. Exits with 1 if something does.")
final class DoctorCommand extends RdmaCommand {
  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "How long to watch the error counters (default: 1).")
  int seconds = 1;

  @Override
  void run(DeviceManager manager, Output output) throws IOException, InterruptedException {
    Duration watch = Duration.ofSeconds(within("--seconds", seconds, 0, 3600));
    List<Finding> findings =
        new ArrayList<>(
            new Doctor(manager, Path.of("/proc/self"))
                .examine(() -> Thread.sleep(watch.toMillis())));
    SettingsFiles.report()
        .problems()
        .forEach(
            problem ->
                findings.add(
                    new Finding(
                        Finding.Severity.WARNING,
                        null,
                        problem,
                        "edit that file; 'hotverbs settings' shows what applies")));
    findings.addAll(DeployedJars.findings());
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
