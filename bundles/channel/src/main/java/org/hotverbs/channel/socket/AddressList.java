package org.hotverbs.channel.socket;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ports or the targets that a system property lists. */
public final class AddressList {
  private record Entry(String host, int firstPort, int lastPort) {}

  private static final int MAX_PORT = 65_535;

  private static final Pattern TARGET =
      Pattern.compile("(?<host>\\[[^\\]\\s]+\\]|[^:\\s\\[\\]\"';]+)(:(?<port>[^:]+))?");

  /** A star stands only at the start, and a bare number was meant as a port. */
  private static final Pattern HOST = Pattern.compile("(?![0-9]+$)\\*?[^*/]*");

  private static final Pattern RANGE = Pattern.compile("([0-9]{1,5})(?:\\s*-\\s*([0-9]{1,5}))?");

  private final List<Entry> entries = new ArrayList<>();

  private AddressList() {}

  /**
   * Reads ports, ranges such as {@code 6000-6010}, and stars.
   *
   * @throws IllegalArgumentException that names a malformed entry
   */
  public static AddressList ports(String key) {
    AddressList list = new AddressList();
    for (String ports : split(key)) {
      list.entries.add(entry(key, "*", ports));
    }
    return list;
  }

  /**
   * Reads {@code HOST} and {@code HOST:PORTS}, which is what the function must leave of each entry.
   *
   * @throws IllegalArgumentException that names a malformed entry
   */
  public static AddressList targets(String key, UnaryOperator<String> hostAndPorts) {
    AddressList list = new AddressList();
    for (String text : split(key)) {
      Matcher target = TARGET.matcher(hostAndPorts.apply(text));
      if (!target.matches() || !HOST.matcher(target.group("host")).matches()) {
        throw new IllegalArgumentException(
            key
                + " takes HOST or HOST:PORT with commas between, as in db:50051,*.svc,*:6000,[::1]; not: "
                + text);
      }
      list.entries.add(
          entry(
              key,
              canonical(target.group("host")),
              Objects.requireNonNullElse(target.group("port"), "*")));
    }
    return list;
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  /** Returns whether a list of ports has this one. */
  public boolean covers(int port) {
    return covers("", port);
  }

  /** An IPv6 address stands in brackets. No name is resolved. */
  public boolean covers(String host, int port) {
    String name = canonical(host.toLowerCase(Locale.ROOT));
    for (Entry entry : entries) {
      if (entry.firstPort <= port
          && port <= entry.lastPort
          && (entry.host.startsWith("*")
              ? name.endsWith(entry.host.substring(1))
              : name.equals(entry.host))) {
        return true;
      }
    }
    return false;
  }

  /** An IPv6 address has many spellings. */
  private static String canonical(String host) {
    try {
      return host.startsWith("[") ? InetAddress.getByName(host).getHostAddress() : host;
    } catch (UnknownHostException malformed) {
      return host;
    }
  }

  private static Entry entry(String key, String host, String ports) {
    if (ports.equals("*")) {
      return new Entry(host, Integer.MIN_VALUE, MAX_PORT);
    }
    Matcher range = RANGE.matcher(ports);
    if (range.matches()) {
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (first <= last && last <= MAX_PORT) {
        return new Entry(host, first, last);
      }
    }
    throw new IllegalArgumentException(
        key
            + " needs a port up to "
            + MAX_PORT
            + ", a range such as 6000-6010, or *; not: "
            + ports);
  }

  private static List<String> split(String key) {
    return Arrays.stream(System.getProperty(key, "").toLowerCase(Locale.ROOT).split(","))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .toList();
  }
}
