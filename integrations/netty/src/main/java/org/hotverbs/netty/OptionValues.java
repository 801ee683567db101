package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.CREDIT_BYTES;
import static org.hotverbs.netty.HotverbsChannelOption.DEVICES;
import static org.hotverbs.netty.HotverbsChannelOption.FABRIC;
import static org.hotverbs.netty.HotverbsChannelOption.GREETING_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.HotverbsChannelOption.SECRET;
import static org.hotverbs.netty.HotverbsChannelOption.SILENCE_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.TCP_FALLBACK;

import io.netty.channel.ChannelOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.netty.internal.EndpointSettings;
import org.hotverbs.netty.internal.SystemSettings;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/**
 * A channel's values for our options, and for those of TCP, which matter only on a TCP connection.
 */
final class OptionValues {
  private static final Set<ChannelOption<?>> OWN =
      Set.of(
          TCP_FALLBACK,
          GREETING_TIMEOUT_MILLIS,
          SILENCE_TIMEOUT_MILLIS,
          CREDIT_BYTES,
          SECRET,
          DEVICES,
          FABRIC,
          RDMA);

  /** These have done their work by the time that an accepted channel exists. */
  private static final Set<ChannelOption<?>> LISTENERS = Set.of(SECRET, TCP_FALLBACK);

  private static final int CREDIT = ChannelOptions.builder().build().creditBytes();

  private static final Map<ChannelOption<?>, Object> TCP_DEFAULTS =
      Map.of(
          ChannelOption.TCP_NODELAY,
          true,
          ChannelOption.SO_KEEPALIVE,
          false,
          ChannelOption.SO_REUSEADDR,
          true,
          ChannelOption.SO_LINGER,
          -1,
          ChannelOption.SO_SNDBUF,
          CREDIT,
          ChannelOption.SO_RCVBUF,
          CREDIT,
          ChannelOption.IP_TOS,
          0,
          ChannelOption.SO_BACKLOG,
          1024,
          ChannelOption.ALLOW_HALF_CLOSURE,
          false);

  /** Replaced at each change, so that the data path reads it without a lock. */
  private volatile Map<ChannelOption<?>, Object> values;

  private final boolean accepted;
  private Consumer<Map<ChannelOption<?>, Object>> tcpWatcher = changed -> {};

  /** Starts with the defaults. */
  OptionValues() {
    accepted = false;
    // Left to the loop, a bad value would look like a failure to connect, and cause a fallback.
    SystemSettings.spinMicros();
    values =
        Map.of(
            TCP_FALLBACK, SystemSettings.flag("hotverbs.netty.tcp.fallback"),
            GREETING_TIMEOUT_MILLIS,
                SystemSettings.number("hotverbs.netty.greeting.millis", 2_000, 1),
            SILENCE_TIMEOUT_MILLIS,
                SystemSettings.number("hotverbs.netty.silence.millis", 30_000, 1_000),
            CREDIT_BYTES, CREDIT,
            DEVICES, List.of(),
            FABRIC, FabricOptions.UNSET);
  }

  /** Starts with a server's values for our options. */
  OptionValues(OptionValues server) {
    Map<ChannelOption<?>, Object> own = new HashMap<>(server.values);
    own.keySet().retainAll(OWN);
    values = own;
    accepted = true;
  }

  static boolean knows(ChannelOption<?> option) {
    return OWN.contains(option) || TCP_DEFAULTS.containsKey(option);
  }

  @SuppressWarnings("unchecked") // Only set() puts values in.
  <T> @Nullable T find(ChannelOption<T> option) {
    return (T) values.getOrDefault(option, TCP_DEFAULTS.get(option));
  }

  <T> T get(ChannelOption<T> option) {
    return Objects.requireNonNull(find(option));
  }

  /**
   * Sets a value, or throws and keeps the old one. A bad secret is kept and fails the bind or the
   * connect, since a bootstrap may only log this failure, and go on unguarded.
   */
  synchronized <T> void set(ChannelOption<T> option, T value) {
    if (accepted && LISTENERS.contains(option) && !value.equals(find(option))) {
      throw new IllegalArgumentException(
          option + " decides who may connect: set it with option(), not childOption()");
    }
    Map<ChannelOption<?>, Object> old = values;
    Map<ChannelOption<?>, Object> changed = new HashMap<>(old);
    changed.put(option, Objects.requireNonNull(value, "value"));
    values = changed;
    try {
      if (option.equals(ChannelOption.SO_SNDBUF) || option.equals(ChannelOption.SO_RCVBUF)) {
        requireWithin(option, (Integer) value, 1, Integer.MAX_VALUE);
      } else if (option.equals(ChannelOption.IP_TOS)) {
        requireWithin(option, (Integer) value, 0, 255);
      }
      if (OWN.contains(option)) {
        endpoint(1).options().build();
      } else if (!option.equals(ChannelOption.SO_BACKLOG)) {
        tcpWatcher.accept(Map.of(option, value));
      }
    } catch (RuntimeException e) {
      values = option.equals(SECRET) ? changed : old;
      throw e;
    }
  }

  /** Tells a watcher of the TCP options that are set now, and of each later change. */
  synchronized void watchTcp(Consumer<Map<ChannelOption<?>, Object>> watcher) {
    tcpWatcher = watcher;
    watcher.accept(tcp());
  }

  /** Adds all values to a map, but for the secret: monitoring pages print such maps. */
  Map<ChannelOption<?>, Object> addTo(Map<ChannelOption<?>, Object> all) {
    all.putAll(TCP_DEFAULTS);
    all.putAll(values);
    all.remove(SECRET);
    return all;
  }

  /** Returns the options of a TCP socket that the program has set. */
  Map<ChannelOption<?>, Object> tcp() {
    Map<ChannelOption<?>, Object> set = new HashMap<>(values);
    set.keySet().removeAll(OWN);
    set.remove(ChannelOption.SO_BACKLOG);
    return set;
  }

  /**
   * Returns whether TCP may be used.
   *
   * @throws IllegalArgumentException if that would get round a secret
   */
  boolean allowsTcp() {
    if (get(TCP_FALLBACK) && find(SECRET) != null) {
      throw new IllegalArgumentException(
          "a secret does not guard TCP connections: turn TCP_FALLBACK off, or use TLS instead of SECRET");
    }
    return get(TCP_FALLBACK);
  }

  EndpointSettings endpoint(int connectMillis) {
    return new EndpointSettings(
        find(RDMA),
        connectMillis,
        get(GREETING_TIMEOUT_MILLIS),
        get(SILENCE_TIMEOUT_MILLIS),
        get(CREDIT_BYTES),
        find(SECRET),
        List.copyOf(get(DEVICES)),
        get(FABRIC));
  }

  private static void requireWithin(ChannelOption<?> option, int value, int min, int max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          option + " must be from " + min + " to " + max + ", not: " + value);
    }
  }
}
