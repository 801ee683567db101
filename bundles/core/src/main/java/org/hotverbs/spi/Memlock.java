package org.hotverbs.spi;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * How much memory a process may register.
 *
 * @param bytes the limit, or {@link Long#MAX_VALUE} if there is none
 * @param exempt whether it has {@code CAP_IPC_LOCK}, which lifts the limit
 */
public record Memlock(long bytes, boolean exempt) {
  private static final long CAP_IPC_LOCK = 1 << 14;

  /** The process is its folder in {@code /proc}. */
  public static Memlock of(Path process) throws IOException {
    String limit = field(process.resolve("limits"), "Max locked memory");
    long capabilities = Long.parseUnsignedLong(field(process.resolve("status"), "CapEff:"), 16);
    return new Memlock(
        limit.equals("unlimited") ? Long.MAX_VALUE : Long.parseLong(limit),
        (capabilities & CAP_IPC_LOCK) != 0);
  }

  private static String field(Path file, String label) throws IOException {
    return Files.readAllLines(file, StandardCharsets.ISO_8859_1).stream()
        .filter(line -> line.startsWith(label))
        .map(line -> line.substring(label.length()).strip().split("\\s", 2)[0])
        .findFirst()
        .orElseThrow(() -> new IOException(file + " has no line '" + label + "'"));
  }
}
