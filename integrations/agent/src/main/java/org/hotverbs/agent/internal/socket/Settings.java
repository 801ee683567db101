package org.hotverbs.agent.internal.socket;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.hotverbs.channel.socket.AddressList;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.channel.socket.SystemSettings;

/** The agent's system properties, which it reads once. */
public record Settings(
    AddressList ports,
    AddressList targets,
    long spinNanos,
    boolean spinsOnTcp,
    StreamOptions stream) {
  private static final String PORTS = "hotverbs.agent.ports";
  private static final String TARGETS = "hotverbs.agent.targets";

  /** Throws an {@link IllegalArgumentException} that names a bad value. */
  public static Settings read() {
    AddressList ports = AddressList.ports(PORTS);
    AddressList targets = AddressList.targets(TARGETS, UnaryOperator.identity());
    if (ports.isEmpty() && targets.isEmpty()) {
      throw new IllegalArgumentException(
          "nothing is listed; set -D" + PORTS + " for a server, or -D" + TARGETS + " for a client");
    }
    StreamOptions usual = StreamOptions.of(SystemSettings.fabric());
    return new Settings(
        ports,
        targets,
        TimeUnit.MICROSECONDS.toNanos(SystemSettings.number("hotverbs.agent.spin.micros", 100, 0)),
        Boolean.TRUE.equals(SystemSettings.flag("hotverbs.agent.spin.tcp")),
        usual.withWarmUp(
            SystemSettings.number("hotverbs.agent.warmup.millis", usual.warmUpMillis(), 0)));
  }

  /** A server matches by the name that the program gave, and by its address. */
  boolean lists(InetSocketAddress server) {
    String address = server.getAddress().getHostAddress();
    return targets.covers(server.getHostString(), server.getPort())
        || targets.covers(
            server.getAddress() instanceof Inet6Address ? "[" + address + "]" : address,
            server.getPort());
  }
}
