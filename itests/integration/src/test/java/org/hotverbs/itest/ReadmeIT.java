package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README's program, with no OSGi jar in sight. */
class ReadmeIT {
  private static final String JARS =
      Stream.of(
              "hotverbs-core",
              "hotverbs-native",
              "hotverbs-discovery",
              "hotverbs-manager",
              "hotverbs-driver-soft",
              "jna-jpms")
          .map(name -> Checkout.BUNDLES.resolve(name + ".jar").toString())
          .collect(Collectors.joining(":"));

  @TempDir Path folder;

  private Program tool(String name, String... arguments) throws Exception {
    return Program.start(
            folder,
            Stream.concat(
                    Stream.of(System.getProperty("java.home") + "/bin/" + name),
                    Stream.of(arguments))
                .toList())
        .finish()
        .succeeded();
  }

  private void writeProgram(String prefix) throws IOException {
    Matcher code =
        Pattern.compile("```java\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Checkout.ROOT.resolve("README.md")));
    assertTrue(code.find());
    Files.writeString(folder.resolve("PingPong.java"), prefix + code.group(1));
  }

  @Test
  void runsOnTheModulePath() throws Exception {
    writeProgram("package app;\n");
    Files.writeString(
        folder.resolve("module-info.java"), "module app { requires org.hotverbs.core; }");
    tool("javac", "-p", JARS, "-d", "classes", "module-info.java", "PingPong.java");
    Program run =
        tool(
            "java",
            "--enable-native-access=com.sun.jna,org.hotverbs.ffi",
            "-p",
            JARS + ":classes",
            "-m",
            "app/app.PingPong");
    assertEquals(new Program(0, "the ball was hit 1000 times\n", ""), run);
  }

  @Test
  void runsOnTheClassPath() throws Exception {
    writeProgram("");
    assertEquals(
        new Program(0, "the ball was hit 1000 times\n", ""),
        tool("java", "--enable-native-access=ALL-UNNAMED", "-cp", JARS, "PingPong.java"));
  }

  @Test
  void everyJarIsABundleAndANamedModule() throws IOException {
    List<Path> ours =
        Stream.concat(
                Checkout.bundles().stream(),
                Stream.of(Checkout.DISTRIBUTION.resolve("lib/hotverbs-runtime.jar")))
            .filter(jar -> jar.getFileName().toString().startsWith("hotverbs-"))
            .toList();
    assertTrue(ours.size() >= 10, ours.toString());
    for (Path jar : ours) {
      assertFalse(
          ModuleFinder.of(jar).findAll().iterator().next().descriptor().isAutomatic(),
          jar.toString());
      try (JarFile file = new JarFile(jar.toFile())) {
        assertTrue(
            file.getManifest()
                .getMainAttributes()
                .getValue("Bundle-SymbolicName")
                .startsWith("org.hotverbs."));
      }
    }
  }
}
