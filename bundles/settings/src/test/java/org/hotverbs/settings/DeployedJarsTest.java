package org.hotverbs.settings;

import static org.junit.jupiter.api.Assertions.assertLinesMatch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.hotverbs.shell.Installation.Problem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeployedJarsTest {
  @TempDir Path folder;

  private Path jar(String name, String header) throws IOException {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue(header, "my.app");
    new JarOutputStream(Files.newOutputStream(folder.resolve(name)), manifest).close();
    return folder.resolve(name);
  }

  @Test
  void jarsThatAreCutOrNoBundlesAreNamed() throws IOException {
    byte[] whole = Files.readAllBytes(jar("good.jar", "Bundle-SymbolicName"));
    Files.write(folder.resolve("cut.JAR"), Arrays.copyOf(whole, whole.length - 30));
    jar("plain.jar", "Automatic-Module-Name");
    Files.writeString(folder.resolve("notes.txt"), "no jar");
    assertLinesMatch(
        Stream.of(
            ".*cut.JAR .* cannot be read as a jar .*", ".*plain.jar .* no Bundle-SymbolicName"),
        DeployedJars.problemsIn(folder).stream().map(Problem::cause));
  }
}
