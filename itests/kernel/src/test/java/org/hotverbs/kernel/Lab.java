package org.hotverbs.kernel;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.conformance.Tier;

/**
 * Builds command lines for the lab, to be run as a {@link Program}:
 *
 * <pre>{@code
 * Lab.require();
 * Program.start(Lab.guest(timeout, List.of("ibv_devinfo"))).succeed(Lab.afterGuest(timeout));
 * }</pre>
 */
public final class Lab {
  /** Options that make a JVM start sooner under emulation. */
  public static final List<String> QUICK_JVM =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto");

  private static final String CHECKOUT = "hotverbs.checkout";

  private Lab() {}

  /**
   * Skips the calling test, and says so, unless the profile {@code kernel} is on. If it is, fetches
   * the guest's kernel, and fails if the lab cannot run.
   */
  public static void require() {
    Tier.require(
        "kernel", Boolean.getBoolean("hotverbs.kernel"), "-Pkernel (see docs/internals/lab.md)");
    Program.start(script(), "--prepare").succeed(Duration.ofMinutes(10));
  }

  /** Returns the project's root: the one directory in which the guest's writes reach the host. */
  public static Path checkout() {
    try {
      return Path.of(System.getProperty(CHECKOUT, "../..")).toRealPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Returns the command that boots a guest and runs {@code command} in it.
   *
   * @param options of {@code rxe-vm}, such as {@code --tap tap0}; {@code -Dlab.kvm} adds {@code
   *     --kvm}
   */
  public static List<String> guest(Duration timeout, List<String> command, String... options) {
    List<String> line =
        new ArrayList<>(List.of(script(), "--timeout", Long.toString(timeout.toSeconds())));
    if (Boolean.getBoolean("lab.kvm")) {
      line.add("--kvm");
    }
    line.addAll(List.of(options));
    line.addAll(command);
    return line;
  }

  /**
   * Returns how long to wait for a guest, so that the lab's own timeout, which says more, comes
   * first.
   */
  public static Duration afterGuest(Duration timeout) {
    return timeout.plusSeconds(30);
  }

  /**
   * Returns the command that runs a main class with this JVM and class path, on the host or in the
   * guest.
   */
  public static List<String> java(Class<?> main, String... arguments) {
    return java(Path.of(System.getProperty("java.home")), main, arguments);
  }

  /** As {@link #java(Class, String...)}, with another JDK. */
  public static List<String> java(Path home, Class<?> main, String... arguments) {
    List<String> line =
        new ArrayList<>(
            List.of(
                home.resolve("bin/java").toString(), "-ea", "--enable-native-access=ALL-UNNAMED"));
    line.addAll(QUICK_JVM);
    line.addAll(
        List.of(
            "-D" + CHECKOUT + "=" + checkout(),
            "-cp",
            System.getProperty("java.class.path"),
            main.getName()));
    line.addAll(List.of(arguments));
    return line;
  }

  private static String script() {
    return checkout().resolve("itests/lab/rxe-vm").toString();
  }
}
