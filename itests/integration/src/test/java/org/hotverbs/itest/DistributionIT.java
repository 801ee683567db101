package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DistributionIT {
  @TempDir Path folder;

  @Test
  void theArchiveRunsFromAPathWithASpaceAndWithoutRoot() throws Exception {
    Path place = Files.createDirectories(folder.resolve("my tools"));
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    Path archive;
    try (Stream<Path> built = Files.list(Checkout.DISTRIBUTION.getParent())) {
      archive = built.filter(file -> file.toString().endsWith(".tar.gz")).findFirst().orElseThrow();
    }
    Program.start(
            folder,
            List.of(
                "tar", "-xzf", archive.toString(), "--strip-components=1", "-C", place.toString()))
        .finish()
        .succeeded();
    List<String> command = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    }
    command.addAll(List.of(place.resolve("bin/hotverbs").toString(), "demo", "-d", "soft0"));
    Program demo = Program.start(folder, command).finish().succeeded();
    assertEquals("", demo.err().replaceAll("INFO: .*lent0 was removed.*\n", ""));
    assertTrue(demo.out().contains("0 lost"), demo.out());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8, 20})
  void aSignalDuringTheStartEndsItQuietly(int bundles) throws Exception {
    Program.Running starting =
        Program.start(folder, List.of(Processes.HOTVERBS, "serve", "--state", "state"));
    Path cache = folder.resolve("state/cache");
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(1))
        .until(() -> Files.exists(cache.resolve("felix/bundle" + bundles)));
    starting.process().destroy();

    Program ended = starting.finish().succeeded();
    assertFalse(ended.err().matches("(?s).*(Exception|WARNING|SEVERE).*"), ended::toString);
    assertFalse(Files.exists(cache));
  }
}
