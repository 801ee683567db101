package org.hotverbs.grpc;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Which targets and ports the settings list. They are read, and checked whole, at each call. */
final class Selection {
  static final String TARGETS = "hotverbs.grpc.targets";
  static final String PORTS = "hotverbs.grpc.ports";

  private static final int MAX_PORT = 65_535;
  private static final int DEFAULT_PORT = 443;

  /** A resolver's scheme and authority, as in {@code dns:///}, or the short {@code dns:}. */
  private static final Pattern SCHEME =
      Pattern.compile("[a-z][a-z0-9+.-]*:(//[^/]*)?/|dns:(?![0-9]+$)");

  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?<host>\\[[^\\]\\s]+\\]|[^:\\s\\[\\]\"';]+)(:(?<port>[^:]+))?");

  /** An entry's host: a star stands only at the start, and a bare number was meant as a port. */
  private static final Pattern HOST_PATTERN = Pattern.compile("(?![0-9]+$)\\*?[^*/]*");

  private static final Pattern UNIX_SOCKET = Pattern.compile("unix(-abstract)?:");

  private static final Pattern RANGE = Pattern.compile("([0-9]{1,5})(?:\\s*-\\s*([0-9]{1,5}))?");

  private Selection() {}

  static boolean listsPort(int port) {
    boolean listed = false;
    for (String entry : entries(PORTS)) {
      listed |= covers(PORTS, entry, port);
    }
    return listed;
  }

  static boolean listsTarget(String target) {
    String name = target.toLowerCase(Locale.ROOT);
    Matcher wanted = HOST_AND_PORT.matcher(withoutScheme(name));
    boolean isInet = !UNIX_SOCKET.matcher(name).lookingAt() && wanted.matches();
    String port = isInet ? wanted.group("port") : null;
    int number =
        port == null ? DEFAULT_PORT : port.matches("[0-9]{1,5}") ? Integer.parseInt(port) : -1;
    boolean listed = false;
    for (String entry : entries(TARGETS)) {
      Matcher given = HOST_AND_PORT.matcher(withoutScheme(entry));
      if (!given.matches() || !HOST_PATTERN.matcher(given.group("host")).matches()) {
        throw new IllegalArgumentException(
            TARGETS
                + " takes HOST or HOST:PORT with commas between, as in db:50051,*.svc,*:6000,[::1]; not: "
                + entry);
      }
      boolean onPort = given.group("port") == null || covers(TARGETS, given.group("port"), number);
      listed |= isInet && onPort && coversHost(given.group("host"), wanted.group("host"));
    }
    return listed;
  }

  private static boolean coversHost(String pattern, String host) {
    return pattern.startsWith("*") ? host.endsWith(pattern.substring(1)) : pattern.equals(host);
  }

  private static boolean covers(String key, String ports, int port) {
    if (ports.equals("*")) {
      return true;
    }
    Matcher range = RANGE.matcher(ports);
    if (range.matches()) {
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (first <= last && last <= MAX_PORT) {
        return first <= port && port <= last;
      }
    }
    throw new IllegalArgumentException(
        key
            + " needs a port up to "
            + MAX_PORT
            + ", a range such as 6000-6010, or *; not: "
            + ports);
  }

  private static String withoutScheme(String target) {
    Matcher scheme = SCHEME.matcher(target);
    return scheme.lookingAt() ? target.substring(scheme.end()) : target;
  }

  private static List<String> entries(String key) {
    return Arrays.stream(System.getProperty(key, "").toLowerCase(Locale.ROOT).split(","))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .toList();
  }
}
