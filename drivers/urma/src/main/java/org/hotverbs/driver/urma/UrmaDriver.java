package org.hotverbs.driver.urma;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.urma.UrmaOptions;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;

/** Serves UnifiedBus devices through liburma. */
@Component(service = Driver.class, immediate = true, configurationPid = "hotverbs")
public final class UrmaDriver implements Driver {
  static final String PATH_SETTING = "hotverbs.urma.path";
  private static final String BONDING_PROVIDER = "ub_agg";

  private volatile Map<String, ?> configuration;

  /** Takes settings from system properties. */
  public UrmaDriver() {
    this(Map.of());
  }

  public UrmaDriver(Map<String, ?> configuration) {
    this.configuration = configuration;
  }

  @Activate
  @Modified
  void configure(Map<String, Object> properties) {
    configuration = properties;
  }

  @Override
  public String name() {
    return "urma";
  }

  @Override
  public int bid(DeviceInfo device) {
    return device.subsystem() == DeviceInfo.Subsystem.UBCORE ? SPECIFIC_BID : NO_BID;
  }

  @Override
  public Optional<String> unavailableReason() {
    try {
      load();
      pathType();
      return Optional.empty();
    } catch (RdmaException e) {
      return Optional.of(e.getMessage());
    }
  }

  @Override
  public Optional<String> unavailableReason(DeviceInfo device) {
    // Its provider parses bytes from the peer whose layout is private, so that they cannot be
    // checked.
    return BONDING_PROVIDER.equals(device.attributes().get(DeviceInfo.PROVIDER))
            || device.name().startsWith("bonding_dev")
        ? Optional.of("bonding devices are not supported: open one of the devices under it")
        : unavailableReason();
  }

  @Override
  public Session newSession(DeviceInfo device) {
    return new UrmaSession(device, load(), pathType());
  }

  private Urma load() {
    return Urma.load(setting(Urma.LIBRARY_SETTING, "liburma.so.0"));
  }

  private UrmaOptions.PathType pathType() {
    String value = setting(PATH_SETTING, "rtp");
    return switch (value) {
      case "rtp" -> UrmaOptions.PathType.RELIABLE;
      case "ctp" -> UrmaOptions.PathType.COMPACT;
      default ->
          throw new RdmaException(
              RdmaException.Kind.UNAVAILABLE,
              "the path type must be rtp or ctp: " + PATH_SETTING + "=" + value);
    };
  }

  private String setting(String key, String fallback) {
    return Optional.ofNullable(Objects.toString(configuration.get(key), System.getProperty(key)))
        .map(String::strip)
        .filter(value -> !value.isEmpty())
        .orElse(fallback);
  }
}
