package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.CREDIT_BYTES;
import static org.hotverbs.netty.HotverbsChannelOption.DEVICES;
import static org.hotverbs.netty.HotverbsChannelOption.ENCRYPTION;
import static org.hotverbs.netty.HotverbsChannelOption.FABRIC;
import static org.hotverbs.netty.HotverbsChannelOption.GREETING_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.HotverbsChannelOption.SECRET;
import static org.hotverbs.netty.HotverbsChannelOption.SILENCE_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.TCP_FALLBACK;

import io.netty.channel.ChannelOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.channel.socket.SystemSettings;
import org.hotverbs.netty.internal.NettySettings;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;

/** A channel's values for the options of {@link HotverbsChannelOption}. */
final class OptionValues {
  private static final Set<ChannelOption<?>> OWN =
      Set.of(
          TCP_FALLBACK,
          GREETING_TIMEOUT_MILLIS,
          SILENCE_TIMEOUT_MILLIS,
          CREDIT_BYTES,
          SECRET,
          ENCRYPTION,
          DEVICES,
          FABRIC,
          RDMA);

  /** These have done their work by the time that an accepted channel exists. */
  private static final Set<ChannelOption<?>> LISTENERS = Set.of(SECRET, ENCRYPTION, TCP_FALLBACK);

  private static final StreamOptions DEFAULTS = StreamOptions.of(FabricOptions.UNSET);

  private final boolean accepted;
  private final FabricOptions operators;

  /** Replaced at each change, so that a server's children can share it. */
  private volatile Map<ChannelOption<?>, Object> values;

  /** Starts with the defaults. */
  OptionValues() {
    accepted = false;
    operators = NettySettings.fabric();
    // Left to the first move, a bad value would go unnoticed.
    NettySettings.spinMicros();
    NettySettings.warmUpMillis();
    Map<ChannelOption<?>, Object> first = new HashMap<>();
    Boolean fallback = SystemSettings.flag("hotverbs.netty.tcp.fallback");
    if (fallback != null) {
      first.put(TCP_FALLBACK, fallback);
    }
    first.put(
        GREETING_TIMEOUT_MILLIS,
        SystemSettings.number("hotverbs.netty.greeting.millis", DEFAULTS.greetingMillis(), 1));
    first.put(
        SILENCE_TIMEOUT_MILLIS,
        SystemSettings.number("hotverbs.netty.silence.millis", DEFAULTS.silenceMillis(), 1_000));
    first.put(CREDIT_BYTES, DEFAULTS.creditBytes());

    first.put(DEVICES, List.of());
    first.put(FABRIC, FabricOptions.UNSET);
    values = first;
  }

  /** Starts with a server's values. */
  OptionValues(OptionValues server) {
    accepted = true;
    operators = server.operators;
    values = server.values;
  }

  static boolean knows(ChannelOption<?> option) {
    return OWN.contains(option);
  }

  @SuppressWarnings("unchecked") // Only set() puts values in.
  <T> @Nullable T find(ChannelOption<T> option) {
    Object value = values.get(option);
    return (T)
        (value == null && option.equals(TCP_FALLBACK)
            ? (Object) !values.containsKey(SECRET)
            : value == null && option.equals(ENCRYPTION)
                ? (Object) values.containsKey(SECRET)
                : value);
  }

  /**
   * Sets a value, or throws and keeps the old one. A bad secret is kept and fails the bind or the
   * connect, since a bootstrap may only log this failure, and go on unguarded.
   */
  synchronized <T> void set(ChannelOption<T> option, T value) {
    Objects.requireNonNull(value, "value");
    if (accepted && LISTENERS.contains(option) && !value.equals(find(option))) {
      throw new IllegalArgumentException(
          option + " decides who may connect: set it with option(), not childOption()");
    } else if (option.equals(GREETING_TIMEOUT_MILLIS)) {
      ChannelOptions.builder().greetingTimeout(Duration.ofMillis((Integer) value));
    } else if (option.equals(SILENCE_TIMEOUT_MILLIS)) {
      ChannelOptions.builder().silenceTimeout(Duration.ofMillis((Integer) value));
    } else if (option.equals(CREDIT_BYTES)) {
      ChannelOptions.builder().creditBytes((Integer) value);
    }
    Map<ChannelOption<?>, Object> changed = new HashMap<>(values);
    changed.put(option, value);
    values = changed;
    if (option.equals(SECRET)) {
      ChannelOptions.builder().secret((String) value);
    }
  }

  /** Adds all values to a map, but for the secret: monitoring pages print such maps. */
  Map<ChannelOption<?>, Object> addTo(Map<ChannelOption<?>, Object> all) {
    all.putAll(values);
    all.put(TCP_FALLBACK, get(TCP_FALLBACK));
    all.put(ENCRYPTION, get(ENCRYPTION));
    all.remove(SECRET);
    return all;
  }

  /**
   * Returns the options of a stream, whose peer may be silent for so long at first; with 0, for the
   * silence timeout.
   *
   * @throws IllegalArgumentException if they would get round a secret
   */
  StreamOptions stream(int connectMillis) {
    String secret = find(SECRET);
    boolean invitesTcp = Boolean.TRUE.equals(values.get(TCP_FALLBACK));
    if (invitesTcp && secret != null) {
      throw new IllegalArgumentException(
          "a secret does not guard TCP connections: turn TCP_FALLBACK off, or use TLS instead of SECRET");
    } else if (secret == null && get(ENCRYPTION)) {
      throw new IllegalArgumentException(
          "ENCRYPTION needs a SECRET, and there is none; a bootstrap drops an option whose value is null");
    }
    Rdma rdma = find(RDMA);
    FabricOptions fabric = get(FABRIC).orElse(rdma == null ? operators : rdma.fabric());
    List<String> devices = get(DEVICES);
    return new StreamOptions(
        fabric,
        devices,
        !get(TCP_FALLBACK),
        !invitesTcp && (!devices.isEmpty() || !fabric.fallback()),
        secret,
        get(ENCRYPTION),
        connectMillis > 0 ? connectMillis : get(SILENCE_TIMEOUT_MILLIS),
        get(GREETING_TIMEOUT_MILLIS),
        get(SILENCE_TIMEOUT_MILLIS),
        get(CREDIT_BYTES),
        NettySettings.warmUpMillis());
  }

  private <T> T get(ChannelOption<T> option) {
    return Objects.requireNonNull(find(option));
  }
}
