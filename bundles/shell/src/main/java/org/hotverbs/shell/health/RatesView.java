package org.hotverbs.shell.health;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/**
 * Rates as lines of at most 80 columns. On a terminal each has a graph of its recent packet rates.
 */
public final class RatesView {
  private static final String COLUMNS = "%-20s %-6s %7s %7s %6s %6s %6s";
  private static final int NAME_COLUMNS = 20;
  private static final int GRAPH_COLUMNS = 14;

  private final boolean terminal;
  private final boolean color;
  private final String bars;
  private final Map<String, Deque<Double>> histories = new HashMap<>();
  private boolean headed;

  public RatesView(boolean terminal, boolean color, boolean unicode) {
    this.terminal = terminal;
    this.color = terminal && color;
    bars = unicode ? "▁▂▃▄▅▆▇█" : "_.-=+*#@";
  }

  public List<String> lines(List<Rates> ports) {
    List<String> lines = new ArrayList<>();
    if (terminal || !headed) {
      lines.add(
          styled(
              "1",
              COLUMNS.formatted("PORT", "STATE", "RX-B/s", "TX-B/s", "PKT/s", "ERR/s", "ERRORS")
                  + (terminal ? " HISTORY" : "")));
      headed = true;
    }
    histories.keySet().retainAll(ports.stream().map(RatesView::nameOf).toList());
    for (Rates port : ports) {
      String name = nameOf(port);
      String line =
          COLUMNS.formatted(
                  name.length() > NAME_COLUMNS && terminal
                      ? "~" + name.substring(name.length() - NAME_COLUMNS + 1)
                      : name,
                  port.state().name().substring(0, Math.min(6, port.state().name().length())),
                  brief(port.receivedBytes()),
                  brief(port.sentBytes()),
                  brief(port.packets()),
                  brief(port.errors()),
                  brief((double) port.allErrors()))
              + (terminal
                  ? " " + graph(name, Objects.requireNonNullElse(port.packets(), 0.0))
                  : "");
      lines.add(
          port.errors() > 0
              ? styled("31", line)
              : port.state() == PortInfo.State.ACTIVE ? line : styled("33", line));
    }
    return lines;
  }

  private static String nameOf(Rates port) {
    return port.device().replaceAll("[^!-~]", "?") + "/" + port.port();
  }

  private String graph(String name, double latest) {
    Deque<Double> history = histories.computeIfAbsent(name, absent -> new ArrayDeque<>());
    history.add(latest);
    if (history.size() > GRAPH_COLUMNS) {
      history.remove();
    }
    double highest = Math.max(1, Collections.max(history));
    return history.stream()
        .map(
            value ->
                String.valueOf(bars.charAt((int) Math.ceil(value / highest * (bars.length() - 1)))))
        .collect(Collectors.joining());
  }

  private String styled(String code, String line) {
    return color ? "\u001b[" + code + "m" + line + "\u001b[0m" : line;
  }

  private static String brief(@Nullable Double value) {
    if (value == null) {
      return "-";
    }
    int thousands = value < 999.5 ? 0 : (int) (Math.log10(value / 0.9995) / 3);
    return thousands == 0
        ? Long.toString((long) Math.ceil(value))
        : String.format(
            Locale.ROOT,
            "%.1f%c",
            value / Math.pow(1000, thousands),
            "kMGTPE".charAt(Math.min(thousands, 6) - 1));
  }
}
