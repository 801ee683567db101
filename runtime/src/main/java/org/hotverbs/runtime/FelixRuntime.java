package org.hotverbs.runtime;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.launch.Framework;
import org.osgi.framework.launch.FrameworkFactory;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.wiring.BundleRevision;

/** A private Felix with the distribution's bundles, whose cache is deleted when it stops. */
final class FelixRuntime implements AutoCloseable {
  static final String GOGO_CONSOLE = "org.apache.felix.gogo.jline";

  // Drivers start before the manager, so that the best one gets each device at once, and stop after
  // it.
  private static final Set<String> STARTED_LAST =
      Set.of("org.hotverbs.manager", "org.hotverbs.shell");
  private static final long WIND_UP_SECONDS = 10;
  private static final long STOP_MILLIS = 30_000;

  private volatile boolean started;
  private final Path cache;
  private final Framework framework;
  private final CountDownLatch closing = new CountDownLatch(1);

  private FelixRuntime(Path home, Map<String, String> properties) throws IOException {
    cache = Files.createTempDirectory("hotverbs-");
    Map<String, String> configuration = new HashMap<>(properties);
    configuration.put(Constants.FRAMEWORK_STORAGE, cache.resolve("felix").toString());
    configuration.put(Constants.FRAMEWORK_BEGINNING_STARTLEVEL, "2");
    // Felix logs to standard output, which belongs to the command; start() reports its errors.
    configuration.put("felix.log.level", "0");
    configuration.put("gosh.home", home.toString());
    configuration.put(
        "felix.fileinstall.dir",
        properties.getOrDefault(Invocation.DEPLOY, home.resolve("deploy").toString()));
    configuration.put("felix.fileinstall.filter", "(?i).*\\.jar");
    configuration.put("felix.fileinstall.tmpdir", cache.resolve("deploy").toString());
    configuration.put("felix.fileinstall.poll", "500");
    configuration.put("felix.fileinstall.noInitialDelay", "true");
    configuration.put("felix.fileinstall.log.level", "1");
    configuration.put("felix.fileinstall.log.default", "JUL");
    framework =
        ServiceLoader.load(FrameworkFactory.class)
            .findFirst()
            .orElseThrow()
            .newFramework(configuration);
  }

  static FelixRuntime start(Path home, Map<String, String> properties)
      throws IOException, BundleException {
    FelixRuntime runtime = new FelixRuntime(home, properties);
    Thread user = Thread.currentThread();
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> runtime.stopUnder(user), "hotverbs-shutdown"));
    runtime.framework.init();
    runtime.context().addFrameworkListener(FelixRuntime::report);
    try (Stream<Path> files = Files.list(home.resolve("bundles"))) {
      for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).sorted().toList()) {
        runtime.install(jar);
      }
    }
    runtime.framework.start();
    runtime.started = true;
    return runtime;
  }

  BundleContext context() {
    return framework.getBundleContext();
  }

  Bundle bundle(String symbolicName) throws BundleException {
    return Stream.of(context().getBundles())
        .filter(bundle -> symbolicName.equals(bundle.getSymbolicName()))
        .findFirst()
        .orElseThrow(
            () -> new BundleException("the distribution lacks the bundle " + symbolicName));
  }

  void awaitStop() throws InterruptedException {
    framework.waitForStop(0);
  }

  /** On a signal, lets the command wind up before its bundles go. */
  private void stopUnder(Thread user) {
    try {
      if (started && closing.getCount() > 0) {
        user.interrupt();
        closing.await(WIND_UP_SECONDS, TimeUnit.SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    close();
  }

  @Override
  public synchronized void close() {
    closing.countDown();
    Thread.interrupted(); // The interrupt was meant for the command.
    try {
      framework.stop();
      framework.waitForStop(STOP_MILLIS);
      if (Files.exists(cache)) {
        try (Stream<Path> files = Files.walk(cache)) {
          for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
            Files.delete(file);
          }
        }
      }
    } catch (BundleException | IOException | InterruptedException e) {
      System.getLogger(FelixRuntime.class.getName())
          .log(Level.WARNING, "the runtime did not stop cleanly: " + e);
    }
  }

  private static void report(FrameworkEvent event) {
    if (event.getType() == FrameworkEvent.ERROR) {
      System.getLogger(FelixRuntime.class.getName())
          .log(Level.ERROR, event.getBundle() + ": " + event.getThrowable());
    }
  }

  private void install(Path jar) throws BundleException {
    Bundle bundle = context().installBundle(jar.toUri().toString());
    String name = String.valueOf(bundle.getSymbolicName());
    bundle.adapt(BundleStartLevel.class).setStartLevel(STARTED_LAST.contains(name) ? 2 : 1);
    if ((bundle.adapt(BundleRevision.class).getTypes() & BundleRevision.TYPE_FRAGMENT) == 0
        && !name.equals(GOGO_CONSOLE)) {
      bundle.start();
    }
  }
}
