package org.hotverbs.standin;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;

/** C files that are resources of a class, unpacked into a folder that goes when the JVM ends. */
public final class CSources {
  private static final String TIER = "vendor stand-in";

  /** The AArch64 tier names a cross compiler. */
  private static final String COMPILER = System.getProperty("hotverbs.standins.cc", "gcc");

  private final Path folder;

  /** Unpacks the files, or skips the test (see {@link Tier}) if there is no gcc. */
  public CSources(Class<?> owner, String... files) {
    Tier.requirePrograms(TIER, COMPILER);
    try {
      folder = Files.createTempDirectory("hotverbs-stand-in");
      folder.toFile().deleteOnExit();
      for (String file : files) {
        try (InputStream in = Objects.requireNonNull(owner.getResourceAsStream(file), file)) {
          Files.copy(in, newFile(file));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Builds a shared library from files and options, and returns its path. */
  public Path library(String name, String... arguments) {
    Path library = newFile(name);
    run(
        Stream.concat(
                Stream.of(
                    COMPILER,
                    "-shared",
                    "-fPIC",
                    "-O2",
                    "-g",
                    "-pthread",
                    "-Wall",
                    "-Wextra",
                    "-Werror",
                    "-o",
                    library.toString()),
                Stream.of(arguments))
            .toList());
    return library;
  }

  /** Makes a folder of links, each under its name, and returns the folder. */
  public Path links(String name, Map<String, Path> targets) {
    Path links = newFile(name);
    try {
      Files.createDirectory(links);
      for (Map.Entry<String, Path> link : targets.entrySet()) {
        Files.createSymbolicLink(newFile(name + "/" + link.getKey()), link.getValue());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return links;
  }

  /**
   * Has a compiler check a binding's offsets against a header. Each class in {@code structs} is a
   * struct by its name in snake case; its {@code BYTES} is the size, and any other constant a
   * field.
   */
  public void assertLayouts(String compiler, String header, Class<?>... structs)
      throws IOException, IllegalAccessException {
    Tier.requirePrograms(TIER, compiler);
    StringBuilder source = new StringBuilder("#include \"" + header + "\"\n");
    for (Class<?> type : structs) {
      String struct =
          "struct "
              + type.getSimpleName().replaceAll("(?<=.)([A-Z])", "_$1").toLowerCase(Locale.ROOT);
      for (java.lang.reflect.Field field : type.getDeclaredFields()) {
        field.setAccessible(true);
        String actual =
            field.getName().equals("BYTES")
                ? "sizeof(" + struct + ")"
                : "offsetof(" + struct + ", " + field.getName().toLowerCase(Locale.ROOT) + ")";
        source.append(
            String.format(
                Locale.ROOT,
                "_Static_assert(%s == %d, \"%s\");%n",
                actual,
                field.getInt(null),
                field));
      }
    }
    run(
        List.of(
            compiler, "-fsyntax-only", Files.writeString(newFile("layouts.c"), source).toString()));
  }

  private Path newFile(String name) {
    Path file = folder.resolve(name);
    file.toFile().deleteOnExit();
    return file;
  }

  private void run(List<String> command) {
    try {
      Process compiler =
          new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
      String output = new String(compiler.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      assertEquals(0, compiler.waitFor(), output);
    } catch (IOException | InterruptedException e) {
      throw new AssertionError("cannot run " + command, e);
    }
  }
}
