package org.hotverbs.manager;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.hotverbs.manager.internal.lifecycle.LentPorts;
import org.hotverbs.manager.internal.lifecycle.SoftwareDevices;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/** The manager's settings, as {@code docs/settings.md} lists them. Immutable. */
public final class Settings {
  public static final String SYSFS = "hotverbs.sysfs";
  public static final String DEV = "hotverbs.dev";
  public static final String SOFTWARE_DEVICES = "hotverbs.software.devices";
  public static final String GRACE_MILLIS = "hotverbs.grace.millis";
  public static final String MAX_PAUSE_MILLIS = "hotverbs.swap.max.pause.millis";
  public static final String WARM_UP_MILLIS = "hotverbs.swap.warmup.millis";
  public static final String DRIVER_TIMEOUT_MILLIS = "hotverbs.driver.timeout.millis";
  public static final String RESCAN_MILLIS = "hotverbs.rescan.millis";

  public static final String LENT_PORTS = "hotverbs.lent.ports";
  public static final String TRAFFIC_CLASS = "hotverbs.fabric.traffic.class";
  public static final String SERVICE_LEVEL = "hotverbs.fabric.service.level";
  public static final String PARTITION_KEY = "hotverbs.fabric.pkey";
  public static final String GID_INDEX = "hotverbs.fabric.gid.index";
  public static final String MTU = "hotverbs.fabric.mtu";
  public static final String FALLBACK = "hotverbs.fabric.fallback";
  public static final String RETURN_MILLIS = "hotverbs.fabric.return.millis";

  public static final String UPGRADE = "hotverbs.upgrade";
  public static final String BYPASS = "hotverbs.upgrade.bypass";

  public static final String ATTACH = "hotverbs.attach";
  public static final String STATE = "hotverbs.state";

  /** Every key that the manager reads. */
  public static final Set<String> KEYS =
      Set.of(
          SYSFS,
          DEV,
          SOFTWARE_DEVICES,
          GRACE_MILLIS,
          MAX_PAUSE_MILLIS,
          WARM_UP_MILLIS,
          DRIVER_TIMEOUT_MILLIS,
          RESCAN_MILLIS,
          LENT_PORTS,
          TRAFFIC_CLASS,
          SERVICE_LEVEL,
          PARTITION_KEY,
          GID_INDEX,
          MTU,
          FALLBACK,
          RETURN_MILLIS,
          UPGRADE,
          BYPASS,
          ATTACH,
          STATE);

  private static final long MAX_MILLIS = Duration.ofDays(1).toMillis();

  private final Path sysfs;
  private final Path dev;
  private final Optional<Path> state;
  private final Map<String, InetSocketAddress> softwareDevices;
  private final Duration grace;
  private final Duration maxPause;
  private final Duration warmUp;
  private final Duration driverTimeout;
  private final Duration rescanInterval;
  private final String lentPorts;
  private final boolean allowsAttach;
  private final FabricOptions fabric;

  private Settings(Function<String, @Nullable String> values) {
    sysfs = read(values, SYSFS, "/sys", Path::of);
    dev = read(values, DEV, "/dev", Path::of);
    state =
        read(
            values,
            STATE,
            "",
            text -> Optional.of(text).filter(folder -> !folder.isEmpty()).map(Path::of));
    softwareDevices = read(values, SOFTWARE_DEVICES, "soft0=127.0.0.1:0", Settings::devices);
    grace = read(values, GRACE_MILLIS, "10000", Settings::millis);
    // A peer with default timers gives up on a silent software device after about 540 ms.
    maxPause = read(values, MAX_PAUSE_MILLIS, "400", Settings::millis);
    warmUp =
        read(
            values,
            WARM_UP_MILLIS,
            "2000",
            text -> text.equals("0") ? Duration.ZERO : millis(text));
    driverTimeout = read(values, DRIVER_TIMEOUT_MILLIS, "20000", Settings::millis);
    rescanInterval = read(values, RESCAN_MILLIS, "5000", Settings::millis);
    lentPorts = read(values, LENT_PORTS, "any", LentPorts::parse).toString();
    allowsAttach = read(values, ATTACH, "true", FabricSettings::flag);
    fabric = fabric(values);
  }

  /**
   * Reads settings by key; a null value means the default.
   *
   * @throws IllegalArgumentException naming the key of a bad value
   */
  public static Settings from(Function<String, @Nullable String> values) {
    return new Settings(values);
  }

  /** Takes these values, then system properties, then the defaults. */
  public static Settings of(Map<String, String> values) {
    return from(key -> values.containsKey(key) ? values.get(key) : System.getProperty(key));
  }

  public Path sysfs() {
    return sysfs;
  }

  public Path dev() {
    return dev;
  }

  /** Returns the folder that keeps operators' choices from one start to the next. */
  public Optional<Path> state() {
    return state;
  }

  /** Returns the software devices that are plugged in without being asked for. */
  public Map<String, InetSocketAddress> softwareDevices() {
    return softwareDevices;
  }

  /** Returns how long calls wait for a driver to come back. */
  public Duration grace() {
    return grace;
  }

  /** Returns how long a swap may keep the gates closed before it gives up. */
  public Duration maxPause() {
    return maxPause;
  }

  /** Returns how long a swap runs traffic through a new driver before it hands the device over. */
  public Duration warmUp() {
    return warmUp;
  }

  /** Returns how long a driver may take to start, or to open or leave a device. */
  public Duration driverTimeout() {
    return driverTimeout;
  }

  public Duration rescanInterval() {
    return rescanInterval;
  }

  /** Returns the UDP ports of lent devices: {@code any}, {@code none} or {@code FIRST-LAST}. */
  public String lentPorts() {
    return lentPorts;
  }

  /** Returns whether {@code hotverbs attach --pid} may reach the manager. */
  public boolean allowsAttach() {
    return allowsAttach;
  }

  public FabricOptions fabric() {
    return fabric;
  }

  private static FabricOptions fabric(Function<String, @Nullable String> values) {
    FabricOptions.Builder options = FabricOptions.builder();
    FabricSettings.READERS.forEach(
        (key, reader) ->
            read(
                values,
                key,
                "",
                text -> {
                  if (!text.isEmpty()) {
                    reader.accept(options, text);
                  }
                  return options;
                }));
    return options.build();
  }

  private static <T> T read(
      Function<String, @Nullable String> values,
      String key,
      String fallback,
      Function<String, T> parser) {
    String text = Objects.requireNonNullElse(values.apply(key), fallback).strip();
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "bad setting " + key + "=" + text + ": " + e.getMessage(), e);
    }
  }

  private static Duration millis(String text) {
    long millis = text.matches("\\d{1,9}") ? Long.parseLong(text) : 0;
    if (millis < 1 || millis > MAX_MILLIS) {
      throw new IllegalArgumentException("give whole milliseconds from 1 to " + MAX_MILLIS);
    }
    return Duration.ofMillis(millis);
  }

  private static Map<String, InetSocketAddress> devices(String text) {
    Map<String, InetSocketAddress> devices = new LinkedHashMap<>();
    for (String entry : text.split(",", -1)) {
      if (entry.isBlank()) {
        continue;
      }
      String[] parts = entry.split("=", 2);
      if (parts.length < 2
          || !SoftwareDevices.DEVICE_NAME.matcher(parts[0].strip()).matches()
          || devices.put(parts[0].strip(), Addresses.parse(parts[1], Addresses.ROCE_PORT))
              != null) {
        throw new IllegalArgumentException(
            "list each device once, as NAME=ADDRESS[:PORT], with commas between");
      }
    }
    return Collections.unmodifiableMap(devices);
  }
}
