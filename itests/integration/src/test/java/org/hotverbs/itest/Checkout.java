package org.hotverbs.itest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Where the build put things. */
public final class Checkout {
  public static final Path ROOT = Path.of(System.getProperty("hotverbs.checkout"));
  public static final Path DISTRIBUTION = ROOT.resolve("runtime/target/hotverbs");
  public static final Path BUNDLES = DISTRIBUTION.resolve("bundles");

  private Checkout() {}

  public static List<Path> bundles() throws IOException {
    try (Stream<Path> files = Files.list(BUNDLES)) {
      return files.sorted().toList();
    }
  }
}
