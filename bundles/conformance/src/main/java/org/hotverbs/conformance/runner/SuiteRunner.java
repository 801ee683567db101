package org.hotverbs.conformance.runner;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.hotverbs.manager.DeviceManager;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs JUnit classes, and tells of each test as it ends. The shell calls it from another class
 * loader, so an outcome is a map of text: {@code name}, {@code result} (passed, skipped or failed),
 * {@code nanos} and {@code detail}.
 */
public final class SuiteRunner {
  private SuiteRunner() {}

  /** Runs the suite between two devices. The thread's context class loader must see JUnit. */
  public static void run(
      DeviceManager manager,
      String device,
      String peer,
      BooleanSupplier cancelled,
      Consumer<Map<String, String>> outcomes) {
    DeviceSuite.SUBJECT.set(new DeviceSuite.Subject(manager, device, peer, cancelled));
    try {
      run(DeviceSuite.class, outcomes);
    } finally {
      DeviceSuite.SUBJECT.remove();
    }
  }

  /** Runs the named test classes. Exits with 1 if a test fails, or if none of a class passes. */
  @SuppressWarnings("SystemOut")
  public static void main(String[] classes) throws ClassNotFoundException {
    boolean good = classes.length > 0;
    for (String name : classes) {
      List<Map<String, String>> outcomes = new ArrayList<>();
      run(Class.forName(name), outcomes::add);
      outcomes.stream()
          .filter(it -> "failed".equals(it.get("result")))
          .forEach(System.out::println);
      Map<String, Long> counts =
          outcomes.stream()
              .collect(Collectors.groupingBy(it -> it.get("result"), Collectors.counting()));
      System.out.println(name + ": " + counts);
      good &= counts.containsKey("passed") && !counts.containsKey("failed");
    }
    System.exit(good ? 0 : 1);
  }

  private static void run(Class<?> tests, Consumer<Map<String, String>> outcomes) {
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(tests))
                .configurationParameter("junit.jupiter.execution.timeout.default", "2m")
                .configurationParameter("junit.jupiter.params.displayname.default", "{arguments}")
                .configurationParameter(
                    "junit.jupiter.testmethod.order.default",
                    "org.junit.jupiter.api.MethodOrderer$MethodName")
                .build(),
            new Listener(outcomes));
  }

  private static final class Listener implements TestExecutionListener {
    private final Consumer<Map<String, String>> outcomes;
    private long started;

    Listener(Consumer<Map<String, String>> outcomes) {
      this.outcomes = outcomes;
    }

    @Override
    public void executionStarted(TestIdentifier test) {
      started = System.nanoTime();
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
      // A class that could not be set up has no tests to fail.
      if (!test.isTest() && result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) {
        return;
      }
      boolean failed = result.getStatus() == TestExecutionResult.Status.FAILED;
      outcomes.accept(
          Map.of(
              "name",
              nameOf(test),
              "result",
              switch (result.getStatus()) {
                case SUCCESSFUL -> "passed";
                case ABORTED -> "skipped";
                case FAILED -> "failed";
              },
              "nanos",
              Long.toString(System.nanoTime() - started),
              "detail",
              result.getThrowable().map(it -> failed ? traceOf(it) : it.getMessage()).orElse("")));
    }

    private static String nameOf(TestIdentifier test) {
      if (!(test.getSource().orElse(null) instanceof MethodSource method)) {
        return test.getDisplayName();
      }
      return test.getDisplayName().startsWith(method.getMethodName())
          ? method.getMethodName()
          : method.getMethodName() + "(" + test.getDisplayName() + ")";
    }

    /** Returns the stack trace with only Hotverbs' own frames. */
    private static String traceOf(Throwable failure) {
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      return trace
          .toString()
          .lines()
          .map(String::strip)
          .filter(line -> !line.matches("at (?!.*org\\.hotverbs\\.).*|\\.\\.\\. \\d+ more"))
          .collect(Collectors.joining("\n"));
    }
  }
}
