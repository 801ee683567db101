package org.hotverbs.driver.libfabric;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.hotverbs.driver.libfabric.fi.Libfabric;
import org.hotverbs.driver.libfabric.fi.Offer;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.DeviceSource;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;

/**
 * Serves EFA, which sysfs lists, and the devices of the other providers that a setting names. The
 * library is loaded only once there is such a device, or such a setting.
 */
@Component(service = Driver.class, immediate = true, configurationPid = "hotverbs")
public final class LibfabricDriver implements Driver, DeviceSource {
  static final String PROVIDERS = "hotverbs.libfabric.providers";

  private static final String EFA = "efa";
  private static final String DOMAIN = "libfabric_domain";
  private static final Path AWS_LIBRARY = Path.of("/opt/amazon/efa/lib/libfabric.so.1");
  private static final Path AWS_LIBRARY_64 = Path.of("/opt/amazon/efa/lib64/libfabric.so.1");

  /** They take over the JVM's signals. */
  private static final Set<String> HARMFUL = Set.of("shm", "sm2", "lnx");

  private record Listing(
      List<String> providers, String library, List<DeviceInfo> devices, List<String> missing) {}

  private volatile Map<String, ?> configuration;
  private volatile @Nullable Listing listing;

  /** Takes settings from system properties. */
  public LibfabricDriver() {
    this(Map.of());
  }

  public LibfabricDriver(Map<String, ?> configuration) {
    this.configuration = configuration;
  }

  @Activate
  @Modified
  void configure(Map<String, Object> properties) {
    configuration = properties;
  }

  @Override
  public String name() {
    return "libfabric";
  }

  @Override
  public int bid(DeviceInfo device) {
    return device.subsystem() == DeviceInfo.Subsystem.LIBFABRIC || device.isEfa()
        ? SPECIFIC_BID
        : NO_BID;
  }

  @Override
  public Optional<String> unavailableReason() {
    try {
      devices();
      Listing last = listing;
      List<String> missing = last == null || listed().isEmpty() ? List.of() : last.missing;
      return missing.isEmpty()
          ? Optional.empty()
          : Optional.of(
              "libfabric has no reliable endpoint of the providers "
                  + missing
                  + "; check "
                  + PROVIDERS
                  + " against 'fi_info -t FI_EP_RDM'");
    } catch (RdmaException e) {
      return Optional.of(e.getMessage());
    }
  }

  @Override
  public Optional<String> unavailableReason(DeviceInfo device) {
    return device.isEfa() && !providers().contains(EFA)
        ? Optional.of("the settings leave EFA out; add efa to " + PROVIDERS)
        : Optional.empty();
  }

  /**
   * Asking libfabric takes long, and some providers never learn of new devices, so it is asked
   * once.
   */
  @Override
  public List<DeviceInfo> devices() {
    Listing last = listing;
    List<String> providers = listed();
    if (providers.isEmpty()) {
      return List.of();
    } else if (last == null
        || !last.providers.equals(providers)
        || !last.library.equals(libraryFile())) {
      Map<String, DeviceInfo> devices = new TreeMap<>();
      List<String> missing = new ArrayList<>();
      for (String provider : providers) {
        List<Offer> offers = offers(provider);
        if (offers.isEmpty()) {
          missing.add(provider);
        }
        offers.stream()
            .map(LibfabricDriver::describe)
            .forEach(device -> devices.putIfAbsent(device.name(), device));
      }
      last = new Listing(providers, libraryFile(), List.copyOf(devices.values()), missing);
      listing = last;
    }
    return last.devices;
  }

  @Override
  public Session newSession(DeviceInfo device) {
    String provider =
        device.isEfa() ? EFA : device.attributes().getOrDefault(DeviceInfo.FABRIC_PROVIDER, "");
    String domain = device.isEfa() ? device.name() + "-rdm" : device.attributes().get(DOMAIN);
    // efa-direct keeps no order, and takes no message longer than a packet.
    Offer offer =
        offers(provider).stream()
            .filter(it -> it.domain().equals(domain) && !it.fabric().equals("efa-direct"))
            .findFirst()
            .orElseThrow(
                () ->
                    new RdmaException(
                        RdmaException.Kind.UNAVAILABLE,
                        "libfabric's provider "
                            + provider
                            + " does not list it; check it with 'FI_LOG_LEVEL=warn fi_info -p "
                            + provider
                            + "', and restart a program that is older than the device"));
    return new LibfabricSession(device.name(), Libfabric.load(libraryFile()), offer);
  }

  /** Returns those of the provider itself, or else of its first layered form, with IPv4 first. */
  private List<Offer> offers(String wish) {
    String[] parts = wish.split("@", 2);
    String provider = parts[0].toLowerCase(Locale.ROOT);
    List<Offer> all = Libfabric.load(libraryFile()).offers(provider);
    String form =
        all.isEmpty() || all.stream().anyMatch(it -> it.provider().equals(provider))
            ? provider
            : all.get(0).provider();
    return all.stream()
        .filter(
            it -> it.provider().equals(form) && (parts.length == 1 || it.domain().equals(parts[1])))
        .sorted(Comparator.comparing(it -> it.address() == null || !it.address().isIpv4()))
        .toList();
  }

  private static DeviceInfo describe(Offer offer) {
    String provider = offer.provider().replace(";ofi_", "_");
    String name =
        offer.domain().startsWith(provider) ? offer.domain() : provider + "_" + offer.domain();
    // With no IP address, any two devices of the fabric are taken to be neighbours.
    GidAddress address =
        Objects.requireNonNullElse(offer.address(), new GidAddress(0xfe80L << 48, 1));
    return DeviceInfo.builder(name.replaceAll("[^\\w.-]", "_"), DeviceInfo.Subsystem.LIBFABRIC)
        .attribute(DeviceInfo.FABRIC_PROVIDER, offer.provider())
        .attribute(DOMAIN, offer.domain())
        .ports(
            List.of(
                new PortInfo(
                    1,
                    PortInfo.State.ACTIVE,
                    null,
                    "libfabric",
                    null,
                    null,
                    null,
                    List.of(new Gid(0, address, null, null)))))
        .build();
  }

  /** Returns the providers whose devices only libfabric knows. */
  private List<String> listed() {
    return providers().stream().filter(provider -> !provider.equals(EFA)).toList();
  }

  private List<String> providers() {
    List<String> providers =
        setting(PROVIDERS)
            .map(
                text ->
                    Stream.of(text.split("[,\\s]+", -1))
                        .filter(it -> !it.isEmpty() && !it.equalsIgnoreCase("none"))
                        .map(it -> it.equalsIgnoreCase(EFA) ? EFA : it)
                        .distinct()
                        .toList())
            .orElseGet(
                () ->
                    Files.exists(Path.of("/sys/class/cxi/cxi0"))
                        ? List.of(EFA, "cxi")
                        : List.of(EFA));
    for (String provider : providers) {
      if (!provider.matches("\\w+(;\\w+)?(@.+)?")
          || HARMFUL.contains(provider.split("[;@]", -1)[0].toLowerCase(Locale.ROOT))) {
        throw new RdmaException(
            RdmaException.Kind.UNAVAILABLE,
            "set "
                + PROVIDERS
                + " to providers' names with commas between them, such as efa,tcp@eth0; those for shared memory would take the JVM's signals: provider="
                + provider);
      }
    }
    return providers;
  }

  private String libraryFile() {
    return setting(Libfabric.SETTING)
        .or(
            () ->
                Stream.of(AWS_LIBRARY_64, AWS_LIBRARY)
                    .filter(Files::exists)
                    .map(Path::toString)
                    .findFirst())
        .orElse("libfabric.so.1");
  }

  private Optional<String> setting(String key) {
    return Optional.ofNullable(Objects.toString(configuration.get(key), System.getProperty(key)))
        .map(String::strip)
        .filter(value -> !value.isEmpty());
  }
}
