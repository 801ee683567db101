package org.hotverbs.runtime;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.DecimalFormatSymbols;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.osgi.framework.BundleException;

/**
 * The {@code hotverbs} program: runs a command, a script, a shell or a daemon, or attaches to one.
 */
@SuppressWarnings("SystemOut")
public final class Launcher {
  private static final int FAILURE = 1;
  private static final int WRONG_USAGE = 2;
  private static final String LOG_TIME = "%1$tFT%1$tT.%1$tL%1$tz ";
  private static final String LOG_LINE = "%4$s: %5$s%6$s%n";
  private static final Path HOME = Path.of(System.getProperty("hotverbs.home", "."));

  private Launcher() {}

  public static void main(String[] arguments) {
    // Gogo's threads would keep the process alive after a fault in this one.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, fault) -> {
              thread.getThreadGroup().uncaughtException(thread, fault);
              System.exit(FAILURE);
            });
    useAsciiDigits();
    System.exit(run(List.of(arguments)));
  }

  /**
   * Felix formats the JDK's version in the default locale and then cannot parse it, and JLine does
   * the same to a terminal's escape sequences. Deployed bundles keep the rest of the locale.
   */
  private static void useAsciiDigits() {
    Locale given = Locale.getDefault(Locale.Category.FORMAT);
    if (DecimalFormatSymbols.getInstance(given).getZeroDigit() != '0') {
      Locale.setDefault(
          Locale.Category.FORMAT,
          new Locale.Builder()
              .setLanguageTag(given.toLanguageTag())
              .setUnicodeLocaleKeyword("nu", "latn")
              .build());
    }
  }

  private static int run(List<String> arguments) {
    Invocation invocation;
    try {
      invocation = Invocation.parse(arguments);
    } catch (IllegalArgumentException e) {
      System.err.println("hotverbs: " + e.getMessage() + " (see 'hotverbs --help')");
      return WRONG_USAGE;
    }
    System.getProperties()
        .putIfAbsent(
            "java.util.logging.SimpleFormatter.format",
            (invocation.name().equals("serve") ? LOG_TIME : "") + LOG_LINE);
    try {
      if (invocation.asksForHelp()) {
        printUsage();
        return 0;
      } else if (invocation.asksForVersion()) {
        System.out.println("hotverbs " + Launcher.class.getPackage().getImplementationVersion());
        return 0;
      }
      return switch (invocation.name()) {
        case "attach", "processes" -> runClient(invocation);
        case "serve" -> serve(invocation);
        default -> runInFelix(invocation.properties(), invocation.command());
      };
    } catch (InterruptedException signalled) {
      return FAILURE;
    } catch (IOException | BundleException e) {
      System.err.println("hotverbs: " + e.getMessage());
      return FAILURE;
    }
  }

  private static int runInFelix(Map<String, String> properties, List<String> command)
      throws IOException, BundleException, InterruptedException {
    try (FelixRuntime runtime = FelixRuntime.start(HOME, properties)) {
      return new Console(runtime).run(command);
    }
  }

  private static int serve(Invocation invocation)
      throws IOException, BundleException, InterruptedException {
    try (StateFolder state = StateFolder.take(invocation.properties().get(Invocation.STATE))) {
      Map<String, String> properties = state.addTo(invocation.properties());
      return runInFelix(
          properties, List.of("serve", Objects.requireNonNull(properties.get(Invocation.SOCKET))));
    }
  }

  /** The client needs no framework. */
  private static int runClient(Invocation invocation) throws IOException {
    List<URL> jars = new ArrayList<>();
    jars.add(HOME.resolve("lib/hotverbs-attach.jar").toUri().toURL());
    try (Stream<Path> bundles = Files.list(HOME.resolve("bundles"))) {
      for (Path jar : bundles.sorted().toList()) {
        jars.add(jar.toUri().toURL());
      }
    }
    ClassLoader loader =
        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
    Map<String, String> options = new HashMap<>(invocation.properties());
    if (invocation.name().equals("attach") && !options.containsKey(Invocation.PID)) {
      options.computeIfAbsent("socket", absent -> StateFolder.usualSocket().toString());
    }
    try {
      return (Integer)
          loader
              .loadClass("org.hotverbs.attach.Client")
              .getMethod("run", Path.class, Map.class, List.class)
              .invoke(null, HOME, options, invocation.command());
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new IOException("the distribution is damaged; unpack it again: " + e, e);
    }
  }

  private static void printUsage() throws IOException {
    try (InputStream usage =
        Objects.requireNonNull(Launcher.class.getResourceAsStream("usage.txt"))) {
      usage.transferTo(System.out);
    }
  }
}
