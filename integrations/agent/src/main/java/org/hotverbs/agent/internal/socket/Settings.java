package org.hotverbs.agent.internal.socket;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.List;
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
  private static final String SPIN = "hotverbs.agent.spin.micros";
  private static final String SPIN_ON_TCP = "hotverbs.agent.spin.tcp";
  private static final String WARM_UP = "hotverbs.agent.warmup.millis";
  private static final List<String> KEYS = List.of(PORTS, TARGETS, SPIN, SPIN_ON_TCP, WARM_UP);

  /** Throws an {@link IllegalArgumentException} that names a bad value. */
  public static Settings read() {
    for (String key : System.getProperties().stringPropertyNames()) {
      if (key.startsWith("hotverbs.agent.") && !KEYS.contains(key)) {
        throw new IllegalArgumentException(
            "there is no setting " + key + "; it has " + String.join(", ", KEYS));
      }
    }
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
        TimeUnit.MICROSECONDS.toNanos(SystemSettings.number(SPIN, 100, 0)),
        !Boolean.FALSE.equals(SystemSettings.flag(SPIN_ON_TCP)),
        usual.withWarmUp(SystemSettings.number(WARM_UP, usual.warmUpMillis(), 0)));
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
