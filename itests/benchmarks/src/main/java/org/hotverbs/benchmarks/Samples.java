package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The figures of a run, kept in a file with one to a line: the JDK's release, a name and a value.
 */
final class Samples {
  /** What the rounds gave for one name. */
  record Spread(double median, double min, double max, int rounds) {}

  /** Takes each figure as it is measured. */
  interface Recorder {
    void record(String name, double value) throws IOException;
  }

  private final SortedMap<Integer, Map<String, List<Double>>> byJdk =
      new TreeMap<>(Comparator.reverseOrder());

  Samples(List<String> lines) {
    for (String line : lines) {
      String[] fields = line.split("\t", -1);
      byJdk
          .computeIfAbsent(Integer.valueOf(fields[0]), jdk -> new HashMap<>())
          .computeIfAbsent(fields[1], name -> new ArrayList<>())
          .add(Double.valueOf(fields[2]));
    }
  }

  static void append(Path file, int jdk, String name, double value) throws IOException {
    Files.writeString(
        file,
        jdk + "\t" + name + "\t" + value + "\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }

  /** Returns the releases, newest first. */
  Set<Integer> jdks() {
    return byJdk.keySet();
  }

  Optional<Spread> of(int jdk, String name) {
    return spread(byJdk.getOrDefault(jdk, Map.of()).getOrDefault(name, List.of()).stream());
  }

  private static Optional<Spread> spread(Stream<Double> values) {
    double[] sorted = values.mapToDouble(value -> value).sorted().toArray();
    int count = sorted.length;
    return count == 0
        ? Optional.empty()
        : Optional.of(
            new Spread(
                (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                sorted[0],
                sorted[count - 1],
                count));
  }
}
