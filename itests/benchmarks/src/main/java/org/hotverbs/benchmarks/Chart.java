package org.hotverbs.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Draws the software device beside its peers, as SVG: a bar for each median, and a line for its
 * range.
 */
final class Chart {
  private static final int WIDTH = 760;
  private static final int LEFT = 220;
  private static final int LONGEST_BAR = 440;
  private static final int LINE = 21;

  private record Peer(String label, String name) {}

  private record Panel(String title, String ours, List<Peer> peers) {}

  private record Bar(String label, Samples.Spread spread, String colour) {}

  private static final List<Panel> PANELS =
      List.of(
          new Panel(
              "64-byte latency, µs (less is better)",
              "shm.latency",
              List.of(
                  new Peer("UCX tag_lat", "ucx.shm.tag_lat"),
                  new Peer("Aeron IPC", "aeron.latency"))),
          new Panel(
              "64-byte messages a second (more is better)",
              "shm.rate",
              List.of(
                  new Peer("UCX tag_bw", "ucx.shm.tag_rate"), new Peer("Aeron IPC", "aeron.rate"))),
          new Panel(
              "64 KiB bandwidth, MB/s (more is better)",
              "shm.bandwidth",
              List.of(
                  new Peer("UCX tag_bw", "ucx.shm.tag_bw"),
                  new Peer("UCX ucp_put_bw", "ucx.shm.put_bw"),
                  new Peer("Aeron IPC", "aeron.bandwidth"))));

  private final StringBuilder body = new StringBuilder();
  private int y;

  private Chart() {}

  /** Returns nothing if the software device was not measured. */
  static Optional<String> draw(Samples samples) {
    Chart chart = new Chart();
    for (Panel panel : PANELS) {
      List<Bar> bars = new ArrayList<>();
      for (int jdk : samples.jdks()) {
        samples
            .of(jdk, panel.ours())
            .ifPresent(spread -> bars.add(new Bar("Hotverbs soft, JDK " + jdk, spread, "#d9480f")));
        for (Peer peer : panel.peers()) {
          samples
              .of(jdk, peer.name())
              .ifPresent(spread -> bars.add(new Bar(peer.label(), spread, "#adb5bd")));
        }
      }
      if (!bars.isEmpty()) {
        chart.panel(panel.title(), bars);
      }
    }
    return chart.y == 0 ? Optional.empty() : Optional.of(chart.finish());
  }

  private void panel(String title, List<Bar> bars) {
    y += LINE + 6;
    add("<text x='16' y='%d' font-weight='bold'>%s</text>", y, title);
    double scale =
        LONGEST_BAR / bars.stream().mapToDouble(bar -> bar.spread().max()).max().orElseThrow();
    for (Bar bar : bars) {
      y += LINE;
      Samples.Spread spread = bar.spread();
      add("<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 8, y, bar.label());
      add(
          "<rect x='%d' y='%d' width='%.1f' height='16' fill='%s'/>",
          LEFT, y - 13, spread.median() * scale, bar.colour());
      add(
          "<path d='M%.1f %dH%.1f' stroke='#212529'/>",
          LEFT + spread.min() * scale, y - 5, LEFT + spread.max() * scale);
      add(
          "<text x='%.1f' y='%d'>%s</text>",
          LEFT + spread.max() * scale + 8, y, Report.figure(spread.median()));
    }
  }

  private String finish() {
    y += LINE + 6;
    add(
        "<text x='16' y='%d' font-size='12' fill='#495057'>%s</text>",
        y,
        "Two processes, shared memory. Bars are medians and lines ranges. Each peer ran in turn with the JDK above it.");
    return String.format(
        Locale.ROOT,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='14' fill='#212529'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n%s</svg>\n",
        WIDTH,
        y + 14,
        body);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are no dependency.
  private void add(String format, Object... values) {
    body.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
