package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code Rdma.open()} with the starter's jars, wherever and however a program is deployed. */
@Tag("slow")
class AnyHostIT {
  private static final boolean NEEDS_JNA = Runtime.version().feature() < 22;
  private static final Path JDK = Path.of(System.getProperty("java.home"));
  private static final Path TARGET = Checkout.ROOT.resolve("itests/integration/target");
  private static final String PROBES = TARGET.resolve("test-classes").toString();
  private static final String OPENED = "opened with [libfabric, rxe, soft, verbs]";
  private static final String JNA = Checkout.BUNDLES.resolve("jna-jpms.jar").toString();
  private static final List<String> OURS =
      Stream.of(
              "core",
              "native",
              "discovery",
              "manager",
              "channel",
              "ibverbs",
              "driver-rxe",
              "driver-libfabric",
              "driver-soft",
              "driver-verbs")
          .map(name -> Checkout.BUNDLES.resolve("hotverbs-" + name + ".jar").toString())
          .toList();
  private static final String WITHOUT_JNA = String.join(":", OURS);
  private static final String STARTER = WITHOUT_JNA + ":" + JNA;

  /** A user with no name, whose home and temporary folder are mounted as the first two say. */
  private static final String CONTAINER =
      """
      mount -t tmpfs -o "$1" none home && mount -t tmpfs -o "$2" none tmp && mount -t tmpfs -o ro none /sys &&
      shift 2 && exec unshare --map-user=54321 env -u XDG_CACHE_HOME HOME="$PWD/home" "$@"
      """;

  @TempDir Path folder;

  private Program run(List<String> command) throws Exception {
    return Program.start(folder, command).finish().succeeded();
  }

  private static List<String> java(Path home, String classPath, Class<?> main, String... options) {
    List<String> command = new ArrayList<>();
    command.add(home.resolve("bin/java").toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", classPath + ":" + PROBES, main.getName()));
    return command;
  }

  private Program open(String classPath, String... options) throws Exception {
    return run(java(JDK, classPath, OpenProbe.class, options));
  }

  private static void assertOpens(Program probe) {
    assertEquals(List.of(OPENED, OPENED), probe.out().lines().toList(), probe.err());
  }

  private static void assertRefused(String pattern, Program probe) {
    assertEquals(
        2,
        probe.out().lines().filter(line -> line.matches("UNAVAILABLE: " + pattern)).count(),
        probe::toString);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jna", "foreign"})
  @EnabledForJreRange(minVersion = 24)
  void aJvmThatDeniesNativeCallsIsToldTheFlag(String calls) throws Exception {
    List<String> command =
        java(
            JDK,
            STARTER,
            OpenProbe.class,
            "--illegal-native-access=deny",
            "-Dhotverbs.native.calls=" + calls);
    command.remove("--enable-native-access=ALL-UNNAMED");
    assertRefused(".*start the JVM with --enable-native-access=ALL-UNNAMED", run(command));
  }

  @Test
  void itOpensOnAnyThreadOfAChildClassLoader() throws Exception {
    List<String> command = java(JDK, folder.toString(), LoaderProbe.class);
    command.addAll(OURS);
    command.addAll(List.of(JNA, PROBES));
    Program probe = run(command);
    assertEquals(
        5, probe.out().lines().filter(line -> line.endsWith(OPENED)).count(), probe::toString);
  }

  @ParameterizedTest
  @CsvSource({"ar, EG", "tr, TR"})
  void programsAndCommandsWorkInAnyLocale(String language, String country) throws Exception {
    String[] locale = {"-Duser.language=" + language, "-Duser.country=" + country};
    assertOpens(open(STARTER, locale));
    Program commands =
        run(
            List.of(
                "env",
                "JAVA_OPTS=-XX:TieredStopAtLevel=1 " + String.join(" ", locale),
                Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString(),
                "-c",
                "rdma:swap soft0 soft; rdma:devices soft0; rdma:events; rdma:top -n 1 -i 0.1; rdma:metrics;"
                    + " rdma:bench write lat -d soft0 -n 10 --warmup 0"));
    assertTrue(commands.out().contains("icrc_errors"), commands.out());
    assertTrue(commands.out().matches("\\p{ASCII}*"), commands.out());
  }

  @ParameterizedTest
  @CsvSource({"noexec, rw", "ro, ro", "ro, noexec"})
  void aLockedDownContainerOpensOrIsToldTheRemedy(String home, String tmp) throws Exception {
    Tier.requirePrograms("container", "unshare", "mount");
    Tier.require(
        "container",
        Program.start(folder, List.of("unshare", "-rm", "unshare", "--map-user=54321", "true"))
                .finish()
                .status()
            == 0,
        "user namespaces");
    Program probe = inContainer(home, tmp);
    if (NEEDS_JNA) {
      assertRefused("JNA .* cannot load its native library .*-Djna.tmpdir.*JDK 22.*", probe);
      probe = inContainer(home, tmp, "-Djna.tmpdir=" + folder);
    }
    assertOpens(probe);
  }

  @ParameterizedTest
  @ValueSource(strings = {"HOME=/nonexistent", "HOME=home"})
  void aUserWithNoNameGetsNoStrayFolder(String home) throws Exception {
    Files.createDirectory(folder.resolve("home"));
    List<String> command = java(JDK, STARTER, OpenProbe.class, "-Duser.home=?");
    command.addAll(0, List.of("env", "-u", "XDG_CACHE_HOME", home));
    assertOpens(run(command));
    assertFalse(Files.exists(folder.resolve("?")));
  }

  private Program inContainer(String home, String tmp, String... options) throws Exception {
    List<String> java = java(JDK, STARTER, OpenProbe.class, options);
    java.add(1, "-Duser.home=" + Files.createDirectories(folder.resolve("home")));
    java.add(1, "-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("tmp")));
    java.addAll(0, List.of("unshare", "-rm", "sh", "-c", CONTAINER, "sh", home, tmp));
    return run(java);
  }

  @Test
  void aJnaThatIsTooOldOrMissingIsNamedWhereItIsNeeded() throws Exception {
    Program old = open(TARGET.resolve("old-jna/jna.jar") + ":" + STARTER);
    Program none = open(WITHOUT_JNA);
    if (NEEDS_JNA) {
      assertRefused(
          "JNA 5\\.12\\.1.* from .*old-jna/jna.jar is too old: .*5\\.13\\.0 or later.*", old);
      assertRefused("JNA is missing: add .*", none);
    } else {
      assertOpens(old);
      assertOpens(none);
    }
    assertOpens(
        open(TARGET.resolve("oldest-jna/jna.jar") + ":" + STARTER, "-Dhotverbs.native.calls=jna"));
  }

  @Test
  void theCommandLineNamesTheRemedyToo() throws Exception {
    for (List<String> fault :
        List.of(
            List.of("-Dhotverbs.native.calls=jna -Djna.nounpack=true", "-Djna.tmpdir"),
            List.of("-Djava.io.tmpdir=/dev/null", "-Djava.io.tmpdir=DIR"))) {
      Program devices =
          Program.start(
                  folder,
                  List.of(
                      "env",
                      "JAVA_OPTS=" + fault.get(0),
                      Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString(),
                      "devices"))
              .finish();
      assertEquals(1, devices.status(), devices::toString);
      assertTrue(devices.err().contains(fault.get(1)), devices.err());
    }
  }

  @Test
  void aFatJarThatLostItsServiceFilesSaysSo() throws Exception {
    String advice = ".*META-INF/services.*ServicesResourceTransformer.*";
    assertRefused("the device manager is there" + advice, open(fatJar(name -> false)));
    assertRefused(
        "the jar holds the drivers .*SoftDriver" + advice,
        open(fatJar(name -> name.endsWith("RdmaProvider"))));

    Program firstWins = open(fatJar(name -> true));
    assertTrue(firstWins.out().startsWith("opened with [rxe]\n"), firstWins::toString);
    assertTrue(
        firstWins
            .err()
            .matches("(?s).*\\[\\S+LibfabricDriver, \\S+SoftDriver, \\S+VerbsDriver]" + advice),
        firstWins.err());
  }

  /** Merges the jars as a build tool does by default: of files with one name, the first wins. */
  private String fatJar(Predicate<String> keepsServiceFile) throws IOException {
    Path fat = Files.createTempFile(folder, "fat", ".jar");
    Set<String> seen = new HashSet<>();
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(fat))) {
      out.setLevel(0);
      for (String jar : OURS) {
        try (ZipInputStream in = new ZipInputStream(Files.newInputStream(Path.of(jar)))) {
          for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
            String name = entry.getName();
            if (seen.add(name)
                && (!name.startsWith("META-INF/services/") || keepsServiceFile.test(name))) {
              out.putNextEntry(new ZipEntry(name));
              in.transferTo(out);
            }
          }
        }
      }
    }
    return fat + ":" + JNA;
  }

  @Test
  void theStarterLinksIntoAnImageWithItsDrivers() throws Exception {
    Path starter;
    try (Stream<Path> built = Files.list(Checkout.ROOT.resolve("bundles/starter/target"))) {
      starter =
          built
              .filter(file -> file.toString().matches(".*(?<!-sources)\\.jar"))
              .findFirst()
              .orElseThrow();
    }
    Path image = folder.resolve("image");
    run(
        List.of(
            JDK.resolve("bin/jlink").toString(),
            "--module-path=" + starter + ":" + STARTER,
            "--add-modules=org.hotverbs.starter",
            "--output=" + image));
    assertOpens(
        run(
            java(
                image,
                folder.toString(),
                OpenProbe.class,
                "--enable-native-access=com.sun.jna,org.hotverbs.ffi")));
  }
}
