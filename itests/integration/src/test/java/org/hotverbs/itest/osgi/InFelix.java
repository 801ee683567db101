package org.hotverbs.itest.osgi;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.hotverbs.conformance.End;
import org.hotverbs.itest.Checkout;
import org.hotverbs.manager.Settings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.ops4j.pax.exam.CoreOptions;
import org.ops4j.pax.exam.ExamSystem;
import org.ops4j.pax.exam.Option;
import org.ops4j.pax.exam.TestAddress;
import org.ops4j.pax.exam.TestContainer;
import org.ops4j.pax.exam.TestProbeBuilder;
import org.ops4j.pax.exam.spi.PaxExamRuntime;
import org.osgi.framework.BundleContext;

/**
 * Runs each test method inside a Felix of its own, with the distribution's bundles, through Pax
 * Exam.
 */
public final class InFelix implements InvocationInterceptor, ParameterResolver {
  @Override
  public void interceptTestMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> test,
      ExtensionContext extension)
      throws Throwable {
    invocation.skip();
    ExamSystem system = PaxExamRuntime.createTestSystem(options());
    TestProbeBuilder probe = system.createProbe();
    TestAddress address = probe.addTest(test.getTargetClass(), test.getExecutable().getName());
    TestContainer container = PaxExamRuntime.createContainer(system);
    container.start();
    try {
      container.installProbe(probe.build().getStream());
      container.call(address);
    } catch (RuntimeException wrapped) {
      for (Throwable cause = wrapped; cause != null; cause = cause.getCause()) {
        if (cause instanceof java.lang.reflect.InvocationTargetException) {
          throw cause.getCause();
        }
      }
      throw wrapped;
    } finally {
      container.stop();
    }
  }

  private static Option[] options() throws Exception {
    Path work = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "felix");
    List<Option> options =
        new ArrayList<>(
            List.of(
                CoreOptions.frameworkProperty(Framework.WORK).value(work.toString()),
                CoreOptions.frameworkProperty("felix.fileinstall.dir")
                    .value(Files.createDirectory(work.resolve("deploy")).toString()),
                CoreOptions.frameworkProperty("felix.fileinstall.poll").value("100"),
                CoreOptions.frameworkProperty("felix.fileinstall.noInitialDelay").value("true"),
                CoreOptions.frameworkProperty(Settings.SYSFS).value(work.resolve("sys").toString()),
                CoreOptions.frameworkProperty(Settings.DEV).value(work.resolve("dev").toString()),
                CoreOptions.systemPackages(
                    "org.opentest4j",
                    "org.awaitility",
                    "org.awaitility.core",
                    "com.sun.management",
                    "org.junit.platform.engine",
                    "org.junit.platform.engine.discovery",
                    "org.junit.platform.launcher",
                    "org.junit.platform.launcher.core",
                    "org.junit.platform.launcher.listeners")));
    Stream.of("api", "api.function", "api.io", "params", "params.provider")
        .forEach(
            name ->
                options.add(
                    CoreOptions.systemPackage(
                        "org.junit.jupiter."
                            + name
                            + ";version="
                            + Test.class.getPackage().getImplementationVersion())));
    // Pax Exam brings its own SLF4J, and a test has neither a console nor folders to watch.
    for (Path jar : Checkout.bundles()) {
      String name = jar.getFileName().toString();
      if (!name.matches("slf4j.*|hotverbs-settings.*")) {
        options.add(CoreOptions.bundle(jar.toUri().toString()).start(!name.contains("gogo.jline")));
      }
    }
    Stream.of(End.class, org.hotverbs.standin.CSources.class)
        .forEach(
            type ->
                options.add(
                    CoreOptions.bundle(
                        type.getProtectionDomain().getCodeSource().getLocation().toString())));
    return options.toArray(Option[]::new);
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext extension) {
    return parameter.getParameter().getType() == BundleContext.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext extension) {
    return null; // Inside the framework, the probe passes the real one.
  }
}
