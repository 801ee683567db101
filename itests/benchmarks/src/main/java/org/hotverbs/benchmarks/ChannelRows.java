package org.hotverbs.benchmarks;

import static org.hotverbs.benchmarks.Row.NONE;
import static org.hotverbs.benchmarks.Row.atLeast;
import static org.hotverbs.benchmarks.Row.atMost;
import static org.hotverbs.benchmarks.ScaleSuite.FEW;
import static org.hotverbs.benchmarks.ScaleSuite.IDLE;
import static org.hotverbs.benchmarks.ScaleSuite.MANY;
import static org.hotverbs.benchmarks.ScaleSuite.TENTH;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.hotverbs.benchmarks.Row.Comparison;
import org.hotverbs.benchmarks.Row.Target;

/** The rows and targets of the suite {@code channels}. */
final class ChannelRows {
  private final List<Row> rows = new ArrayList<>();

  private ChannelRows() {}

  static List<Row> all() {
    ChannelRows table = new ChannelRows();
    table.addLatency();
    table.addBandwidth();
    table.rows.add(
        new Row(
            "Eight blocking request loops, against sockets",
            "calls/s",
            "loops.channel",
            "loops.socket",
            Comparison.RATIO,
            atLeast(1)));
    table.rows.add(
        new Row(
            "The same loops in their first ten seconds, against sockets",
            "calls/s",
            "loops.young.channel",
            "loops.young.socket",
            Comparison.RATIO,
            atLeast(0.9)));
    table.addScale();
    return table.rows;
  }

  private void addLatency() {
    for (String style : ChannelSuite.STYLES) {
      latency(
          "quiet",
          "channel." + style,
          "median",
          switch (style) {
            case "blocking" -> atMost(0.5);
            case "polling" -> atMost(0.25);
            default -> NONE;
          });
    }
    latency("quiet", "channel.blocking", "mean", NONE);
    rows.add(
        new Row(
            "Channel, polling, median 64 B latency, against a raw send",
            "µs",
            "quiet.channel.polling.median",
            "quiet.raw.polling.median",
            Comparison.EXCESS_MICROS,
            atMost(0.5)));
    latency("quiet", "raw.await", "median", NONE);
    for (String subject : List.of("channel.blocking", "channel.futures", "raw.await")) {
      Target target = subject.equals("channel.blocking") ? atMost(2) : NONE;
      latency("busy", subject, "median", target);
      latency("busy", subject, "mean", target);
    }
    latency("cold", "channel.blocking", "median", NONE);
    latency("cold", "channel.blocking", "mean", NONE);
    latency("udp", "channel.blocking", "median", atMost(1.1));
    latency("udp", "channel.polling", "median", NONE);
  }

  private void latency(String host, String subject, String statistic, Target target) {
    String socket = subject.endsWith("polling") ? "polling" : "blocking";
    String condition =
        switch (host) {
          case "busy" -> " beside four busy processes";
          case "cold" -> " in a JVM's first second";
          case "udp" -> " over UDP";
          default -> "";
        };
    rows.add(
        new Row(
            String.format(
                "%s, %s 64 B latency%s, against a %s socket",
                title(subject), statistic, condition, socket),
            "µs",
            host + "." + subject + "." + statistic,
            host + ".socket." + socket + "." + statistic,
            Comparison.RATIO,
            target));
  }

  private void addBandwidth() {
    for (int size : ChannelSuite.BANDWIDTH_SIZES) {
      for (String style : ChannelSuite.STYLES) {
        bandwidth("", style, size, "raw", NONE);
        bandwidth(
            "",
            style,
            size,
            "socket",
            style.equals("futures") ? atLeast(1) : size == 1 << 20 ? atLeast(1.5) : NONE);
      }
    }
    for (int size : ChannelSuite.UDP_SIZES) {
      bandwidth("udp.", "blocking", size, "raw", atLeast(0.85));
      bandwidth("udp.", "blocking", size, "socket", NONE);
    }
  }

  private void bandwidth(String wire, String style, int size, String baseline, Target target) {
    String subject = "channel." + style;
    rows.add(
        new Row(
            String.format(
                "%s, %s messages%s, against %s",
                title(subject),
                bytes(size),
                wire.isEmpty() ? "" : " over UDP",
                baseline.equals("raw") ? "raw writes" : "a blocking socket"),
            "MB/s",
            "bandwidth." + wire + subject + "." + size,
            "bandwidth." + wire + baseline + "." + size,
            Comparison.RATIO,
            target));
  }

  private void addScale() {
    costs("Connecting", "connect");
    costs("Failing over", "failover");
    for (String end : List.of("client", "server")) {
      scale(
          "The " + end + "'s threads, %,d busy channels",
          "threads",
          "threads." + end,
          MANY,
          FEW,
          Comparison.EXCESS_COUNT,
          0);
    }
    scale("Lost of %,d busy channels", "lost", "busy.lost", MANY, FEW, Comparison.WORST_COUNT, 0);
    scale(
        "Share of a core, %,d idle channels", "%", "idle", IDLE, FEW, Comparison.OWN_PERCENTAGE, 5);
  }

  private void costs(String verb, String step) {
    String title = verb + " %,d channels, ";
    scale(title + "wall time", "ms", step + ".wall", MANY, TENTH, Comparison.RATIO, 12);
    scale(title + "CPU time", "ms", step + ".cpu", MANY, TENTH, Comparison.RATIO, 12);
    scale(title + "those lost", "lost", step + ".lost", MANY, TENTH, Comparison.WORST_COUNT, 0);
  }

  private void scale(
      String title,
      String unit,
      String name,
      int count,
      int baseline,
      Comparison comparison,
      int most) {
    rows.add(
        new Row(
            String.format(Locale.ROOT, title + ", against %,d", count, baseline),
            unit,
            name + "." + count,
            name + "." + baseline,
            comparison,
            atMost(most)));
  }

  private static String title(String subject) {
    return subject.replace("channel.", "Channel, ").replace("raw.", "Raw send, ");
  }

  private static String bytes(int size) {
    return size < 1 << 10
        ? size + " B"
        : size < 1 << 20 ? (size >> 10) + " KiB" : (size >> 20) + " MiB";
  }
}
