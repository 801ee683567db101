package org.hotverbs.driver.hns;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hotverbs.ibverbs.Ibverbs;
import org.hotverbs.ibverbs.Quirks;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.rdma.device.PciMatch;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/**
 * Serves HiSilicon's RoCE engine: in a Kunpeng's NIC through verbs, and in an Ascend through HCCP
 * or rdma_lite.
 */
@Component(service = Driver.class, immediate = true, configurationPid = "hotverbs")
public final class HnsRoceDriver implements Driver {
  private static final int HUAWEI = 0x19e5;
  private static final Set<Integer> KUNPENG_IDS =
      Set.of(0xa222, 0xa223, 0xa224, 0xa225, 0xa226, 0xa227, 0xa228, 0xa22f);
  // The 910B, also under three other vendors, and the 910_93: those that rdma_lite is built for.
  private static final Set<PciMatch> ASCENDS =
      Set.of(
          ascend(HUAWEI, 0xd802),
          ascend(HUAWEI, 0xd803),
          ascend(0x20c6, 0xd802),
          ascend(0x203f, 0xd802),
          ascend(0x20e9, 0xd802));

  private final List<AscendControlPlane> registered = new CopyOnWriteArrayList<>();
  private volatile Supplier<List<AscendControlPlane>> controlPlanes;
  private volatile Map<String, ?> configuration;

  /** Takes settings from system properties, and control planes from {@link ServiceLoader}. */
  public HnsRoceDriver() {
    configuration = Map.of();
    controlPlanes =
        () ->
            ServiceLoader.load(AscendControlPlane.class, HnsRoceDriver.class.getClassLoader())
                .stream()
                .map(ServiceLoader.Provider::get)
                .toList();
  }

  public HnsRoceDriver(Map<String, ?> configuration, List<AscendControlPlane> controlPlanes) {
    this.configuration = configuration;
    this.controlPlanes = () -> controlPlanes;
  }

  @Activate
  @Modified
  void configure(Map<String, Object> properties) {
    configuration = properties;
    controlPlanes = () -> registered;
  }

  @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
  void addControlPlane(AscendControlPlane controlPlane) {
    registered.add(controlPlane);
  }

  void removeControlPlane(AscendControlPlane controlPlane) {
    registered.remove(controlPlane);
  }

  @Override
  public String name() {
    return "hns-roce";
  }

  @Override
  public Set<PciMatch> pciDevices() {
    return ASCENDS;
  }

  @Override
  public int bid(DeviceInfo device) {
    PciInfo pci = device.pci();
    boolean kunpeng =
        pci != null
            && device.subsystem() == DeviceInfo.Subsystem.INFINIBAND
            && pci.vendorId() == HUAWEI
            && KUNPENG_IDS.contains(pci.deviceId());
    return kunpeng || isAscend(device) ? SPECIFIC_BID : NO_BID;
  }

  @Override
  public Optional<String> unavailableReason() {
    return Stream.of(
            Ibverbs.unavailableReason().map(reason -> "for Kunpeng NICs, " + reason),
            ascendUnavailable().map(reason -> "for Ascend NPUs, " + reason))
        .flatMap(Optional::stream)
        .reduce((first, second) -> first + "; " + second);
  }

  @Override
  public Optional<String> unavailableReason(DeviceInfo device) {
    return isAscend(device) ? ascendUnavailable() : Ibverbs.unavailableReason();
  }

  @Override
  public Session newSession(DeviceInfo device) {
    return isAscend(device)
        ? new AscendSession(
            Objects.requireNonNull(device.pci()), new Installation(this::setting), controlPlanes)
        : Ibverbs.newSession(device, new KunpengQuirks());
  }

  private Optional<String> ascendUnavailable() {
    try {
      Installation installation = new Installation(this::setting);
      Lite.load(installation);
      if (controlPlanes.get().isEmpty()) {
        Cann.load(installation);
      }
      return Optional.empty();
    } catch (RdmaException e) {
      return Optional.of(e.getMessage());
    }
  }

  private Optional<String> setting(String key) {
    return Optional.ofNullable(Objects.toString(configuration.get(key), System.getProperty(key)))
        .map(String::strip)
        .filter(value -> !value.isEmpty());
  }

  private static boolean isAscend(DeviceInfo device) {
    PciInfo pci = device.pci();
    return pci != null
        && device.subsystem() == DeviceInfo.Subsystem.PCI
        && ASCENDS.stream().anyMatch(match -> match.matches(pci));
  }

  private static PciMatch ascend(int vendor, int device) {
    return new PciMatch(vendor, device, "ascend");
  }

  private static final class KunpengQuirks implements Quirks {
    @Override
    public Optional<String> provider() {
      return Optional.of("hns");
    }
  }
}
