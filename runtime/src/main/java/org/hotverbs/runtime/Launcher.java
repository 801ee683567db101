package org.hotverbs.runtime;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.osgi.framework.BundleException;

/** The {@code hotverbs} program: runs a command, a script or a shell in a private runtime. */
@SuppressWarnings("SystemOut")
public final class Launcher {
  private static final int FAILURE = 1;
  private static final int WRONG_USAGE = 2;

  private Launcher() {}

  public static void main(String[] arguments) {
    System.getProperties()
        .putIfAbsent("java.util.logging.SimpleFormatter.format", "%4$s: %5$s%6$s%n");
    System.exit(run(List.of(arguments)));
  }

  private static int run(List<String> arguments) {
    Invocation invocation;
    try {
      invocation = Invocation.parse(arguments);
    } catch (IllegalArgumentException e) {
      System.err.println("hotverbs: " + e.getMessage() + " (see 'hotverbs --help')");
      return WRONG_USAGE;
    }
    try {
      if (invocation.asksForHelp()) {
        printUsage();
        return 0;
      }
      try (FelixRuntime runtime =
          FelixRuntime.start(
              Path.of(System.getProperty("hotverbs.home", ".")), invocation.properties())) {
        return new Console(runtime).run(invocation.command());
      }
    } catch (InterruptedException signalled) {
      return FAILURE;
    } catch (IOException | BundleException e) {
      System.err.println("hotverbs: " + e.getMessage());
      return FAILURE;
    }
  }

  private static void printUsage() throws IOException {
    try (InputStream usage =
        Objects.requireNonNull(Launcher.class.getResourceAsStream("usage.txt"))) {
      usage.transferTo(System.out);
    }
  }
}
