package org.hotverbs.manager;

import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads addresses as people type them. */
public final class Addresses {
  /** The UDP port on which RoCE v2 devices listen. */
  public static final int ROCE_PORT = 4791;

  private static final int MAX_LENGTH = 300;
  private static final Pattern HOST_AND_PORT =
      Pattern.compile(
          "(?:\\[(?<v6>[\\w:.%-]+)]|(?<host>[\\w.-]+))(?::(?<port>\\d{1,5}))?|(?<bare>[\\p{XDigit}.]*:[\\p{XDigit}.]*:[\\w:.%-]*)");

  private Addresses() {}

  /**
   * Reads {@code HOST}, {@code HOST:PORT}, {@code IPV6} or {@code [IPV6]:PORT}, and looks nothing
   * up.
   *
   * @throws IllegalArgumentException if the text is none of these
   */
  public static InetSocketAddress parse(String text, int defaultPort) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException(
          "an address has at most " + MAX_LENGTH + " characters: length=" + text.length());
    }
    Matcher parts = HOST_AND_PORT.matcher(text.strip());
    int port =
        !parts.matches()
            ? -1
            : parts.group("port") == null ? defaultPort : Integer.parseInt(parts.group("port"));
    if (port < 0 || port > 0xffff) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is no address: write it as 10.0.0.5, 10.0.0.5:4791 or [::1]:4791, with a port up to 65535");
    }
    String host =
        Stream.of("v6", "host", "bare")
            .map(parts::group)
            .filter(Objects::nonNull)
            .findFirst()
            .orElseThrow();
    return InetSocketAddress.createUnresolved(host, port);
  }

  /**
   * Looks up an address's host, if that has not been done.
   *
   * @throws IllegalArgumentException if there is no such host
   */
  public static InetSocketAddress resolve(InetSocketAddress address) {
    InetSocketAddress resolved =
        address.isUnresolved()
            ? new InetSocketAddress(address.getHostString(), address.getPort())
            : address;
    if (resolved.isUnresolved()) {
      throw new IllegalArgumentException(
          "'" + address.getHostString() + "' is neither an IP address nor a known host name");
    }
    return resolved;
  }
}
