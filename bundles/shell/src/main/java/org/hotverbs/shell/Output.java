package org.hotverbs.shell;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.hotverbs.rdma.DeviceEvent;
import org.jspecify.annotations.Nullable;

/**
 * Where a command prints: text for people, or one JSON document. Control characters never get
 * through.
 */
public record Output(Caller caller, boolean json) {
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");
  // Gson escapes the ASCII controls, but terminals also obey these.
  private static final Pattern UNSAFE_IN_JSON = Pattern.compile("[\\x7f-\\x9f]");

  PrintStream out() {
    return caller.out();
  }

  PrintStream err() {
    return caller.err();
  }

  /** Prints a command's result in whichever form was asked for. */
  public void result(Object document, Runnable forPeople) {
    if (json) {
      Gson gson =
          new GsonBuilder().serializeNulls().disableHtmlEscaping().setPrettyPrinting().create();
      out().println(escape(UNSAFE_IN_JSON, gson.toJson(document)));
    } else {
      forPeople.run();
    }
  }

  /** Prints a line for people, which beside JSON goes to standard error. */
  public void line(String text) {
    PrintStream target = json ? err() : out();
    target.println(printable(text));
    target.flush();
  }

  public void progress(String text) {
    err().println(printable(text));
    err().flush();
  }

  /** Prints rows under a heading, in columns; a null cell is a dash. */
  public <T> void table(
      String headings, List<T> rows, Function<T, List<? extends @Nullable Object>> cells) {
    List<List<String>> lines = new ArrayList<>();
    lines.add(List.of(headings.split(" ", -1)));
    rows.forEach(
        row ->
            lines.add(
                cells.apply(row).stream()
                    .map(cell -> printable(Objects.toString(cell, "-")))
                    .toList()));
    int[] widths =
        IntStream.range(0, lines.get(0).size())
            .map(
                column ->
                    lines.stream().mapToInt(line -> line.get(column).length()).max().orElse(0))
            .toArray();
    for (List<String> cellsOfLine : lines) {
      line(
          IntStream.range(0, widths.length)
              .mapToObj(
                  column ->
                      cellsOfLine.get(column)
                          + " ".repeat(widths[column] - cellsOfLine.get(column).length()))
              .collect(Collectors.joining("  "))
              .stripTrailing());
    }
  }

  public static String subjectAndDetail(DeviceEvent event) {
    return event.device()
        + (event.port() < 0 ? "" : " port " + event.port())
        + ": "
        + event.detail();
  }

  public static String printable(String text) {
    return escape(UNPRINTABLE, text);
  }

  private static String escape(Pattern characters, String text) {
    return characters
        .matcher(text)
        .replaceAll(
            match ->
                Matcher.quoteReplacement(String.format("\\u%04x", match.group().codePointAt(0))));
  }
}
