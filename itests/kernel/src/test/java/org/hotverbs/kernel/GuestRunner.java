package org.hotverbs.kernel;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs, in the guest, every JUnit class of a package whose name ends in {@code InGuest}, unless
 * another guest has taken it.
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
   * Takes the directory for results, a pattern to be found in the names of the tests to run, and
   * their package.
   */
  public static void main(String[] arguments) throws IOException {
    Pattern wanted = Pattern.compile(arguments[1]);
    Launcher launcher = LauncherFactory.create();
    TestPlan all =
        launcher.discover(request(DiscoverySelectors.selectPackage(arguments[2]), wanted));
    for (TestIdentifier engine : all.getRoots()) {
      for (TestIdentifier testClass : all.getChildren(engine)) {
        Path results = Path.of(arguments[0], testClass.getLegacyReportingName());
        if (claim(results)) {
          launcher.execute(
              request(DiscoverySelectors.selectUniqueId(testClass.getUniqueId()), wanted),
              new GuestRunner(results));
        }
      }
    }
    System.exit(0);
  }

  /** A class belongs to the guest that makes its directory on the host. */
  private static boolean claim(Path results) throws IOException {
    try {
      Files.createDirectory(results);
      return true;
    } catch (FileAlreadyExistsException taken) {
      return false;
    }
  }

  private static LauncherDiscoveryRequest request(DiscoverySelector tests, Pattern wanted) {
    PostDiscoveryFilter filter =
        (TestDescriptor test) ->
            FilterResult.includedIf(wanted.matcher(test.getUniqueId().toString()).find());
    return LauncherDiscoveryRequestBuilder.request()
        .selectors(tests)
        .filters(ClassNameFilter.includeClassNamePatterns(".*InGuest"), filter)
        .configurationParameter("junit.jupiter.execution.timeout.default", "5m")
        .configurationParameter(
            "junit.jupiter.testclass.order.default", "org.junit.jupiter.api.ClassOrderer$ClassName")
        .build();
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
