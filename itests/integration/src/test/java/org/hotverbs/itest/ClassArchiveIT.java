package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The launcher's class-data archive, which may make a start faster and must change nothing else.
 */
@Tag("slow")
class ClassArchiveIT {
  @TempDir Path folder;
  private Path distribution = Checkout.DISTRIBUTION;
  private Path cache;

  @BeforeEach
  void makeCache() throws IOException {
    Tier.require(
        "class-data sharing",
        Files.exists(Path.of(System.getProperty("java.home"), "lib/server/classes.jsa")),
        "a JDK with an archive of its own");
    cache = chmod(Files.createDirectory(folder.resolve("my cache")), "rwx------");
  }

  @Test
  void theSecondRunMakesAPrivateArchiveThatServesWhereTheOptionsFitIt() throws Exception {
    assertFalse(startsFromArchive());
    assertEquals(List.of(), archives());
    assertTrue(startsFromArchive());
    Path archive = archives().get(0);
    assertEquals(
        List.of("r--------", "rwx------"), List.of(modeOf(archive), modeOf(archive.getParent())));

    assertFalse(startsFromArchive("HOTVERBS_CDS=off"));
    assertFalse(startsFromArchive("JAVA_OPTS=-Xshare:off"));
    assertFalse(startsFromArchive("JAVA_OPTS=-XX:ObjectAlignmentInBytes=16"));
    chmod(cache, "rwxrwxrwx");
    assertFalse(startsFromArchive());
  }

  @Test
  void aSearchPathForCdAndASlashAfterANewCacheChangeNothing() throws Exception {
    String[] variables = {"CDPATH=.:/usr", "XDG_CACHE_HOME=" + cache + "/new//"};
    assertFalse(startsFromArchive(variables));
    assertTrue(startsFromArchive(variables));
  }

  @Test
  @Tag("long")
  void commandsThatRaceReplaceADamagedArchiveWithOne() throws Exception {
    startsFromArchive();
    startsFromArchive();
    Path archive = archives().get(0);
    byte[] bytes = Files.readAllBytes(archive);
    Arrays.fill(bytes, bytes.length / 8, bytes.length, (byte) 0x55);
    Files.write(chmod(archive, "rw-------"), bytes);

    for (Program.Running racer : List.of(start(), start(), start())) {
      assertClean(racer.finish());
    }
    assertTrue(startsFromArchive());
    assertEquals(1, archives().size());
  }

  @Test
  @Tag("long")
  void aJarThatIsReplacedWithItsTimeKeptGetsAnArchiveOfItsOwn() throws Exception {
    distribution = folder.resolve("copy");
    copy(Checkout.DISTRIBUTION, distribution);
    startsFromArchive();
    assertTrue(startsFromArchive());
    String jar = "bundles/hotverbs-shell.jar";
    copy(Checkout.DISTRIBUTION.resolve(jar), distribution.resolve(jar));
    assertFalse(startsFromArchive());
  }

  @Test
  void onlyTheNewestArchivesAreKept() throws Exception {
    Path kept = chmod(Files.createDirectory(cache.resolve("hotverbs")), "rwx------");
    for (int key = 0; key < 9; key++) {
      Files.createFile(Files.createDirectory(kept.resolve("0" + key)).resolve("1.jsa"));
    }
    startsFromArchive();
    assertEquals(3, archives().size());
  }

  @Test
  void aCacheThatCannotBeMadeCostsOnlyTime() throws Exception {
    cache = Path.of("/proc/self/cache");
    assertFalse(startsFromArchive());
    assertFalse(startsFromArchive());
  }

  @Test
  void aMistypedSwitchIsWrongUsage() throws Exception {
    assertEquals(
        new Program(2, "", "hotverbs: HOTVERBS_CDS must be on or off, not 'no'\n"),
        start("HOTVERBS_CDS=no").finish());
  }

  /** Runs a command that must print its JSON and nothing else. */
  private boolean startsFromArchive(String... variables) throws Exception {
    Path log = Files.createTempFile(folder, "classes", "");
    List<String> all = new ArrayList<>(List.of(variables));
    String options =
        all.stream().filter(each -> each.startsWith("JAVA_OPTS=")).findAny().orElse("JAVA_OPTS=");
    all.add(options + " -Xlog:class+load:file=" + log);
    assertClean(start(all.toArray(String[]::new)).finish());
    return Files.readString(log).contains(".DevicesCommand source: shared objects file");
  }

  private Program.Running start(String... variables) throws IOException {
    List<String> command =
        new ArrayList<>(List.of("env", "HOTVERBS_CDS=on", "XDG_CACHE_HOME=" + cache));
    command.addAll(List.of(variables));
    command.addAll(List.of(distribution.resolve("bin/hotverbs").toString(), "devices", "--json"));
    return Program.start(folder, command);
  }

  private static void assertClean(Program devices) {
    assertEquals("", devices.succeeded().err());
    assertTrue(JsonParser.parseString(devices.out()).isJsonArray(), devices.out());
  }

  private void copy(Path from, Path to) throws Exception {
    Program.start(folder, List.of("cp", "-a", from.toString(), to.toString())).finish().succeeded();
  }

  private List<Path> archives() throws IOException {
    try (Stream<Path> files = Files.walk(cache)) {
      return files.filter(file -> file.toString().endsWith(".jsa")).toList();
    }
  }

  private static Path chmod(Path path, String mode) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  private static String modeOf(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }
}
