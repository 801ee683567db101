package org.hotverbs.manager.internal.lifecycle;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The UDP ports that lent devices may take, both ends included. Port 0 is the kernel's choice. */
public record LentPorts(int first, int last) {
  static final LentPorts ANY = new LentPorts(0, 0);
  static final LentPorts NONE = new LentPorts(0, -1);

  private static final int MIN_PORT = 1024;
  private static final int MAX_PORT = 0xffff;
  private static final Pattern RANGE = Pattern.compile("(\\d{1,5})(?:\\s*[-:]\\s*(\\d{1,5}))?");

  public static LentPorts parse(String text) {
    String word = text.toLowerCase(Locale.ROOT);
    if (word.isEmpty() || word.equals("any")) {
      return ANY;
    } else if (word.equals("none")) {
      return NONE;
    }
    Matcher range = RANGE.matcher(text);
    if (range.matches()) {
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (first >= MIN_PORT && first <= last && last <= MAX_PORT) {
        return new LentPorts(first, last);
      }
    }
    throw new IllegalArgumentException(
        "give any, none, or a range of UDP ports from 1024 to 65535, as 47910-47929");
  }

  boolean allows(int port) {
    return equals(ANY) || (port >= first && port <= last);
  }

  @Override
  public String toString() {
    return equals(ANY) ? "any" : equals(NONE) ? "none" : first + "-" + last;
  }
}
