package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** A real Karaf, with no network and none of its own listeners. */
@DisabledForJreRange(
    min = JRE.JAVA_24,
    disabledReason = "Karaf 4.4 needs Subject.getSubject to start")
@Tag("slow")
class KarafIT {
  private static final Path DOWNLOADS = Path.of("target/karaf").toAbsolutePath();
  private static final Path FEATURES = Checkout.ROOT.resolve("features/target/feature.xml");

  @TempDir Path home;
  private Program.Running karaf;

  @Test
  void itInstallsTheFeaturesListsADeviceAndSwapsItsDriver() throws Exception {
    Program.start(
            home,
            List.of(
                "tar",
                "-xzf",
                DOWNLOADS.resolve("apache-karaf.tar.gz").toString(),
                "--strip-components=1"))
        .finish()
        .succeeded();
    stockItsRepository();
    append(
        "org.apache.karaf.features.cfg",
        "featuresBoot = framework, feature, shell, bundle, log, system, config");
    append(
        "org.ops4j.pax.url.mvn.cfg",
        "org.ops4j.pax.url.mvn.offline = true\norg.ops4j.pax.url.mvn.repositories =\norg.ops4j.pax.url.mvn.localRepository = "
            + home.resolve("none")
            // Verifying the features has put Karaf's own bundles in the local repository.
            + "\norg.ops4j.pax.url.mvn.defaultRepositories = file:${karaf.home}/system@id=system@snapshots, file:"
            + System.getProperty("hotverbs.repository")
            + "@id=local");
    append("custom.properties", "karaf.shutdown.port = -1");
    karaf =
        Program.start(
            home,
            List.of("env", "JAVA_OPTS=-Duser.home=" + home, home.resolve("bin/karaf").toString()));
    try {
      // The console opens before the boot features have brought their commands.
      repeat("feature:repo-list", "standard-4", Duration.ofMinutes(2));
      type("feature:repo-add " + FEATURES.toUri(), "Adding feature url");
      type(
          "feature:install --no-auto-refresh hotverbs hotverbs-netty hotverbs-driver-hns-roce hotverbs-driver-urma; echo in$(echo stalled)",
          "installed");
      repeat("rdma:devices", "soft0 +soft +1 +ACTIVE", Duration.ofMinutes(1));
      repeat("scr:list", "RdmaService[^\\n]*\\n[^\\n]*State: *ACTIVE", Duration.ofMinutes(1));
      type(
          "rdma:swap soft0 soft",
          "soft0: soft \\(bundle \\d+\\) -> soft \\(bundle \\d+\\), paused");
      type("rdma:soak -d soft0 --seconds 1 --swaps 1", " 0 lost");
      type("rdma:metrics", "hotverbs_swaps_total\\{result=\"swapped\"} 2");
    } finally {
      karaf.process().descendants().forEach(ProcessHandle::destroyForcibly);
      karaf.process().destroyForcibly().waitFor();
    }
  }

  /** Puts each jar that the features name where Karaf looks first. */
  private void stockItsRepository() throws IOException {
    String features = Files.readString(FEATURES);
    Matcher bundle = Pattern.compile(">mvn:([^/<]+)/([^/<]+)/([^/<]+)<").matcher(features);
    while (bundle.find()) {
      if (bundle.group(1).equals("io.netty")) {
        continue; // Verifying the features has put these in the local repository.
      }
      String name = bundle.group(2);
      Path jar =
          name.equals("hotverbs-netty")
              ? Checkout.ROOT.resolve(
                  "integrations/netty/target/%s-%s.jar".formatted(name, bundle.group(3)))
              : Checkout.BUNDLES.resolve(name + ".jar");
      Path target =
          home.resolve(
              "system/%s/%s/%3$s/%2$s-%3$s.jar"
                  .formatted(bundle.group(1).replace('.', '/'), name, bundle.group(3)));
      Files.createDirectories(target.getParent());
      Files.copy(jar, target, StandardCopyOption.REPLACE_EXISTING);
    }
  }

  private void append(String file, String lines) throws IOException {
    Files.writeString(
        home.resolve("etc").resolve(file), "\n" + lines + "\n", StandardOpenOption.APPEND);
  }

  private void send(String line) throws IOException {
    karaf.process().getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
    karaf.process().getOutputStream().flush();
  }

  private void assertPrinted(String pattern) throws IOException {
    String out = Files.readString(karaf.out());
    assertTrue(Pattern.compile(pattern).matcher(out).find(), out + Files.readString(karaf.err()));
  }

  private void type(String line, String answer) throws IOException {
    send(line);
    await().atMost(Duration.ofMinutes(2)).untilAsserted(() -> assertPrinted(answer));
  }

  private void repeat(String line, String answer, Duration limit) {
    await()
        .atMost(limit)
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              send(line);
              assertPrinted(answer);
            });
  }
}
