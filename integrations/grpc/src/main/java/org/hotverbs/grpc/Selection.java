package org.hotverbs.grpc;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.channel.socket.AddressList;

/** Which targets and ports the settings list. They are read, and checked whole, at each call. */
final class Selection {
  static final String TARGETS = "hotverbs.grpc.targets";
  static final String PORTS = "hotverbs.grpc.ports";

  private static final int DEFAULT_PORT = 443;

  /** A resolver's scheme and authority, as in {@code dns:///}, or the short {@code dns:}. */
  private static final Pattern SCHEME =
      Pattern.compile("[a-z][a-z0-9+.-]*:(//[^/]*)?/|dns:(?![0-9]+$)");

  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?<host>\\[[^\\]\\s]+\\]|[^:\\s\\[\\]\"';]+)(:(?<port>[^:]+))?");

  private static final Pattern UNIX_SOCKET = Pattern.compile("unix(-abstract)?:");

  private Selection() {}

  static boolean listsPort(int port) {
    return AddressList.ports(PORTS).covers(port);
  }

  static boolean listsTarget(String target) {
    AddressList listed = AddressList.targets(TARGETS, Selection::withoutScheme);
    String name = target.toLowerCase(Locale.ROOT);
    Matcher wanted = HOST_AND_PORT.matcher(withoutScheme(name));
    if (UNIX_SOCKET.matcher(name).lookingAt() || !wanted.matches()) {
      return false;
    }
    String port = wanted.group("port");
    return listed.covers(
        wanted.group("host"),
        port == null ? DEFAULT_PORT : port.matches("[0-9]{1,5}") ? Integer.parseInt(port) : -1);
  }

  private static String withoutScheme(String target) {
    Matcher scheme = SCHEME.matcher(target);
    return scheme.lookingAt() ? target.substring(scheme.end()) : target;
  }
}
