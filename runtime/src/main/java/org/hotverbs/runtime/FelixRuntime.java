package org.hotverbs.runtime;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.launch.Framework;
import org.osgi.framework.launch.FrameworkFactory;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.wiring.BundleRevision;

/** A private Felix with the distribution's bundles, whose cache is deleted when it stops. */
final class FelixRuntime implements AutoCloseable {
  static final String GOGO_CONSOLE = "org.apache.felix.gogo.jline";

  private static final String MANAGER = "org.hotverbs.manager";
  private static final int LAST_LEVEL = 4;
  private static final long WIND_UP_SECONDS = 15;
  private static final long POLL_MILLIS = 100;
  private static final long STOP_MILLIS = 30_000;

  /** Whoever clears it first, a signal or the end of the start, decides whether a command runs. */
  private final AtomicBoolean starting = new AtomicBoolean(true);

  private final boolean isDaemon;
  private final Set<Bundle> distribution = new HashSet<>();
  private final Path cache;
  private final Framework framework;
  private final CountDownLatch closing = new CountDownLatch(1);

  private FelixRuntime(Path home, Map<String, String> properties) throws IOException {
    isDaemon = properties.containsKey(Invocation.STATE);
    // Each start begins anew, so neither a crash nor an upgrade leaves a cache that must be
    // trusted.
    cache = isDaemon ? Path.of(properties.get(Invocation.STATE), "cache") : temporaryCache();
    deleteCache();
    Map<String, String> configuration = new HashMap<>(properties);
    configuration.put(Constants.FRAMEWORK_STORAGE, cache.resolve("felix").toString());
    configuration.put(Constants.FRAMEWORK_BEGINNING_STARTLEVEL, Integer.toString(LAST_LEVEL));
    configuration.putIfAbsent(Invocation.ETC, home.resolve("etc").toString());
    // Felix logs to standard output, which belongs to the command; start() reports its errors.
    configuration.put("felix.log.level", "0");
    // Felix copies each jar into its cache, by default 4 KiB at a time.
    configuration.put("felix.cache.bufsize", "65536");
    configuration.put("gosh.home", home.toString());
    if (!Files.isWritable(Path.of(System.getProperty("user.home")))) {
      configuration.put("gosh.args", "--nohistory"); // Or JLine prints a stack trace for each line.
    }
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

  private static Path temporaryCache() throws IOException {
    try {
      return Files.createTempDirectory("hotverbs-");
    } catch (IOException e) {
      throw new IOException(
          "cannot make the bundle cache; put -Djava.io.tmpdir=DIR in JAVA_OPTS, with a folder that this user may write: "
              + e,
          e);
    }
  }

  /** A signal during the start lets that finish, and then ends the runtime with no command run. */
  static FelixRuntime start(Path home, Map<String, String> properties)
      throws IOException, BundleException, InterruptedException {
    FelixRuntime runtime = new FelixRuntime(home, properties);
    Thread user = Thread.currentThread();
    boolean started = false;
    try {
      runtime.stopAtExit(user);
      runtime.startBundles(home);
      started = runtime.starting.getAndSet(false);
    } finally {
      if (!started) {
        runtime.close();
      }
    }
    if (!started) {
      throw new InterruptedException();
    }
    return runtime;
  }

  private void stopAtExit(Thread user) throws InterruptedException {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stopUnder(user), "hotverbs-shutdown"));
    } catch (IllegalStateException exiting) {
      throw new InterruptedException();
    }
  }

  private void startBundles(Path home) throws IOException, BundleException {
    framework.init();
    context().addFrameworkListener(FelixRuntime::report);
    try (Stream<Path> files = Files.list(home.resolve("bundles"))) {
      for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).sorted().toList()) {
        install(jar);
      }
    }
    if (starting.get()) {
      framework.start();
    }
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

  /** Waits for a service, and returns false if the framework stops first. */
  boolean awaitService(String filter) throws InterruptedException {
    try {
      while (framework.getState() == Bundle.ACTIVE
          && context().getAllServiceReferences(null, filter) == null) {
        framework.waitForStop(POLL_MILLIS);
      }
      return framework.getState() == Bundle.ACTIVE;
    } catch (InvalidSyntaxException e) {
      throw new IllegalArgumentException(filter, e);
    }
  }

  /** On a signal, lets the command wind up before its bundles go. */
  private void stopUnder(Thread user) {
    boolean signalled = closing.getCount() > 0;
    try {
      if (signalled && !starting.getAndSet(false)) {
        user.interrupt();
      }
      closing.await(WIND_UP_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    close();
    if (signalled && isDaemon) {
      Runtime.getRuntime().halt(0); // A daemon that is told to stop has not failed.
    }
  }

  @Override
  public synchronized void close() {
    closing.countDown();
    Thread.interrupted(); // The interrupt was meant for the command.
    try {
      stopApplications();
      framework.stop();
      framework.waitForStop(STOP_MILLIS);
      deleteCache();
    } catch (BundleException | IOException | InterruptedException e) {
      System.getLogger(FelixRuntime.class.getName())
          .log(Level.WARNING, "the runtime did not stop cleanly: " + e);
    }
  }

  /** Lets applications finish their traffic while the devices still serve. */
  private void stopApplications() throws InterruptedException {
    if (framework.getState() != Bundle.ACTIVE) {
      return;
    }
    Set<Bundle> applications = new HashSet<>();
    for (Bundle bundle : context().getBundles()) {
      if (!distribution.contains(bundle) && usesDevices(bundle)) {
        applications.add(bundle);
      }
    }
    Thread stopper = new Thread(() -> applications.forEach(FelixRuntime::stop), "hotverbs-drain");
    stopper.setDaemon(true);
    stopper.start();
    stopper.join(TimeUnit.SECONDS.toMillis(WIND_UP_SECONDS));
  }

  private static boolean usesDevices(Bundle bundle) {
    return bundle.getBundleId() != Constants.SYSTEM_BUNDLE_ID
        && Stream.ofNullable(bundle.getServicesInUse())
            .flatMap(Stream::of)
            .map(ServiceReference::getBundle)
            .anyMatch(provider -> provider != null && MANAGER.equals(provider.getSymbolicName()));
  }

  private static void stop(Bundle bundle) {
    try {
      bundle.stop(Bundle.STOP_TRANSIENT);
    } catch (BundleException | IllegalStateException e) {
      System.getLogger(FelixRuntime.class.getName()).log(Level.WARNING, bundle + ": " + e);
    }
  }

  private void deleteCache() throws IOException {
    if (Files.exists(cache)) {
      try (Stream<Path> files = Files.walk(cache)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }

  /**
   * Settings are read first. Drivers come before the manager, so that the best gets each device at
   * once.
   */
  private static int levelOf(String name) {
    if (name.equals(MANAGER)) {
      return LAST_LEVEL;
    } else if (name.startsWith("org.hotverbs.driver.")
        || name.equals("org.apache.felix.fileinstall")) {
      return 3;
    }
    return Set.of("org.hotverbs.settings", "org.hotverbs.shell", "org.hotverbs.daemon")
            .contains(name)
        ? 2
        : 1;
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
    bundle.adapt(BundleStartLevel.class).setStartLevel(levelOf(name));
    distribution.add(bundle);
    if ((bundle.adapt(BundleRevision.class).getTypes() & BundleRevision.TYPE_FRAGMENT) == 0
        && !name.equals(GOGO_CONSOLE)) {
      bundle.start();
    }
  }
}
