package org.hotverbs.spark.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hotverbs.spark.jobs.Records;

/** Runs a command under dumpcap, in the namespace or the guest that the command runs in. */
final class Capture {
  private static final String SCRIPT =
      """
      dumpcap -q -i any -B 64 -w "$0" -f "$1" 2>"$0.log" &
      until grep -qs File: "$0.log"; do kill -0 $! || exit 1; sleep 0.2; done
      "${@:2}"
      status=$?
      kill $!; wait $!
      exit $status
      """;

  private final Path file;

  Capture() throws IOException {
    file =
        Files.createTempFile(Files.createDirectories(Path.of("target/logs")), "", ".pcap")
            .toAbsolutePath();
  }

  /** Compression would hide the records as well as encryption does. */
  static String[] settings(boolean encryption, String... more) {
    return Stream.concat(
            Stream.of(more),
            Stream.of(
                "spark.shuffle.compress=false",
                "spark.authenticate=true",
                "spark.authenticate.secret=a secret of the test",
                "spark.network.crypto.enabled=" + encryption))
        .toArray(String[]::new);
  }

  List<String> around(String filter, List<String> command) {
    return Stream.concat(Stream.of("bash", "-c", SCRIPT, file.toString(), filter), command.stream())
        .toList();
  }

  /** Checks that Hotverbs has carried a group-by, and whether any of its records can be read. */
  void assertShows(boolean readable, Application.Totals totals, int records) throws IOException {
    totals.assertAllCarried();
    String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
    assertTrue(bytes.length() > totals.remoteBytesRead(), "the capture has missed the traffic");
    long found =
        IntStream.range(0, records)
            .filter(
                record ->
                    record % 50 == 0
                        && bytes.contains(
                            new String(Records.value(record), 0, 24, StandardCharsets.ISO_8859_1)))
            .count();
    assertEquals(readable, found > 0);
  }
}
