package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Prints the samples as a Markdown table, and draws them: {@code SAMPLES CHART}. */
@SuppressWarnings("SystemOut")
public final class Report {
  private Report() {}

  public static void main(String[] arguments) throws IOException {
    Path file = Path.of(arguments[0]);
    Samples samples = new Samples(Files.exists(file) ? Files.readAllLines(file) : List.of());
    System.out.writeBytes(table(samples).getBytes(StandardCharsets.UTF_8));
    System.out.flush();
    Optional<String> chart = Chart.draw(samples);
    if (chart.isPresent()) {
      Files.writeString(Path.of(arguments[1]), chart.get());
    }
  }

  static String table(Samples samples) {
    StringBuilder table =
        new StringBuilder(
            "| Work | JDK | Rounds | Median (range) | Baseline's | Result | Target |\n|---|---|---|---|---|---|---|\n");
    for (Row row :
        Stream.of(
                Row.ALL,
                ChannelRows.all(),
                HostsSuite.rows(),
                EncryptionSuite.rows(),
                NettyRows.ALL,
                SparkRows.all(),
                AgentSuite.rows())
            .flatMap(List::stream)
            .toList()) {
      for (int jdk : samples.jdks()) {
        samples
            .of(jdk, row.ours())
            .ifPresent(
                ours ->
                    samples
                        .of(jdk, row.theirs())
                        .ifPresent(theirs -> table.append(line(row, jdk, ours, theirs))));
      }
    }
    return table.toString();
  }

  private static String line(Row row, int jdk, Samples.Spread ours, Samples.Spread theirs) {
    double result = row.comparison().operator.applyAsDouble(ours, theirs);
    return String.join(
            " | ",
            "| " + row.title(),
            "" + jdk,
            "" + ours.rounds(),
            cell(ours, row.unit()),
            cell(theirs, row.unit()),
            String.format(Locale.ROOT, row.comparison().format, result),
            row.targetOn(jdk).judge(result))
        + " |\n";
  }

  private static String cell(Samples.Spread spread, String unit) {
    return figure(spread.median())
        + " "
        + unit
        + " ("
        + figure(spread.min())
        + "–"
        + figure(spread.max())
        + ")";
  }

  /** Rounds to three digits, which is already more than the noise allows. */
  static String figure(double value) {
    java.math.BigDecimal rounded =
        java.math.BigDecimal.valueOf(value).round(new java.math.MathContext(3));
    return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
  }
}
