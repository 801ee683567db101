package org.hotverbs.kernel;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs, in the guest, every JUnit class of the package {@code guest} whose name ends in {@code
 * InGuest}.
 */
public final class GuestRunner implements TestExecutionListener {
  private final Path results;
  private TestPlan plan;
  private int count;
  private long started;

  private GuestRunner(Path results) {
    this.results = results;
  }

  /**
   * Takes the directory for results, and a pattern to be found in the names of the tests to run.
   */
  public static void main(String[] arguments) {
    Pattern wanted = Pattern.compile(arguments[1]);
    PostDiscoveryFilter filter =
        (TestDescriptor test) ->
            FilterResult.includedIf(wanted.matcher(test.getUniqueId().toString()).find());
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(
                    DiscoverySelectors.selectPackage(GuestRunner.class.getPackageName() + ".guest"))
                .filters(ClassNameFilter.includeClassNamePatterns(".*InGuest"), filter)
                .configurationParameter("junit.jupiter.execution.timeout.default", "5m")
                .configurationParameter(
                    "junit.jupiter.testclass.order.default",
                    "org.junit.jupiter.api.ClassOrderer$ClassName")
                .build(),
            new GuestRunner(Path.of(arguments[0])));
    System.exit(0);
  }

  @Override
  public void testPlanExecutionStarted(TestPlan testPlan) {
    plan = testPlan;
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    started = System.nanoTime();
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    started = System.nanoTime();
    record(new GuestResult(name(test), TestExecutionResult.Status.ABORTED, reason));
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (test.isTest() || result.getStatus() != TestExecutionResult.Status.SUCCESSFUL) {
      StringWriter trace = new StringWriter();
      result.getThrowable().ifPresent(cause -> cause.printStackTrace(new PrintWriter(trace)));
      record(new GuestResult(name(test), result.getStatus(), trace.toString()));
    }
  }

  private void record(GuestResult result) {
    result.write(results.resolve("%04d.properties".formatted(count++)));
    System.out.printf(
        "guest: %-10s %5.1f s  %s%n",
        result.status(), (System.nanoTime() - started) / 1e9, result.name());
    System.out.print(
        result
            .detail()
            .lines()
            .limit(12)
            .map(line -> "    " + line + "\n")
            .collect(Collectors.joining()));
  }

  private String name(TestIdentifier test) {
    return plan.getParent(test)
            .filter(parent -> parent.getParentId().isPresent())
            .map(parent -> name(parent) + " > ")
            .orElse("")
        + test.getDisplayName();
  }
}
