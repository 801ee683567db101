package org.hotverbs.manager.internal;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.hotverbs.discovery.Host;
import org.hotverbs.ffi.Raw;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.SwapReport;
import org.hotverbs.manager.Totals;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.manager.internal.handles.DeviceHandle;
import org.hotverbs.manager.internal.handles.Owner;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.manager.internal.lifecycle.Swapper;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Subscription;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.Obstacle;
import org.hotverbs.rdma.device.PortInfo;

/**
 * The manager as one bundle or program sees it: what is opened through here belongs to that owner.
 */
public final class ManagerView implements DeviceManager {
  private final Lifecycle lifecycle;
  private final Swapper swapper;
  private final Owner owner;
  private final Runnable onClose;

  public ManagerView(Lifecycle lifecycle, Swapper swapper, Owner owner, Runnable onClose) {
    this.lifecycle = lifecycle;
    this.swapper = swapper;
    this.owner = owner;
    this.onClose = onClose;
  }

  @Override
  public List<RdmaDevice> devices() {
    return lifecycle.bindings().stream().map(this::handle).toList();
  }

  @Override
  public Map<DeviceInfo, String> unusableDevices() {
    Map<DeviceInfo, String> reasons = new LinkedHashMap<>();
    for (DeviceStatus status : statuses()) {
      if (status.driver() == null) {
        reasons.put(status.info(), String.valueOf(status.reason()));
      }
    }
    return reasons;
  }

  @Override
  public RdmaDevice device(String name) {
    return handle(lifecycle.binding(name));
  }

  @Override
  public RdmaDevice defaultDevice() {
    return lastingDevices()
        .min(
            Comparator.comparing(
                    (RdmaDevice device) ->
                        device.info().ports().stream().noneMatch(PortInfo::isActive))
                .thenComparing(device -> device.info().subsystem() == DeviceInfo.Subsystem.SOFTWARE)
                .thenComparing(device -> !reachesOtherHosts(device.info())))
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Kind.UNAVAILABLE,
                    (drivers().isEmpty()
                            ? "there is no driver; hotverbs-driver-soft works anywhere: "
                            : "no device has a driver: ")
                        + statuses().stream()
                            .map(status -> status.info().name() + ": " + status.reason())
                            .toList()));
  }

  @Override
  public RdmaDevice deviceFor(InetAddress address) {
    GidAddress wanted = GidAddress.of(address);
    // On InfiniBand the address is not a GID, but belongs to an IPoIB interface of the port.
    return deviceWith(
            (device, port) -> port.gids().stream().map(Gid::address).anyMatch(wanted::equals))
        .or(
            () ->
                Host.interfaceWith(address)
                    .flatMap(
                        name ->
                            deviceWith(
                                (device, port) ->
                                    device.subsystem() != DeviceInfo.Subsystem.SOFTWARE
                                        && lifecycle.interfacesOf(device, port).contains(name))))
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Kind.UNAVAILABLE,
                    "no device with a driver has the address "
                        + address.getHostAddress()
                        + ": if it is this host's, add a software device on it"));
  }

  @Override
  public DeviceLoan borrowDevice(InetAddress address, boolean rocePort) {
    DeviceLoan loan = lifecycle.lend(address, rocePort);
    Subscription owned = owned(loan::close);
    return new DeviceLoan() {
      @Override
      public String device() {
        return loan.device();
      }

      @Override
      public void close() {
        owned.close();
      }
    };
  }

  @Override
  public FabricOptions fabric() {
    return lifecycle.managerContext().settings().fabric();
  }

  private Stream<RdmaDevice> lastingDevices() {
    return devices().stream()
        .filter(device -> !device.info().attributes().containsKey(DeviceInfo.LENT));
  }

  private static boolean reachesOtherHosts(DeviceInfo device) {
    return device.ports().stream().anyMatch(port -> Obstacle.of(device, port).isEmpty());
  }

  private Optional<RdmaDevice> deviceWith(BiPredicate<DeviceInfo, PortInfo> test) {
    return lastingDevices()
        .filter(
            device ->
                device.info().ports().stream().anyMatch(port -> test.test(device.info(), port)))
        .min(
            Comparator.comparing(
                device -> device.info().subsystem() == DeviceInfo.Subsystem.SOFTWARE));
  }

  @Override
  public Subscription subscribe(Consumer<? super DeviceEvent> listener) {
    return owned(lifecycle.managerContext().events().subscribe(listener, false));
  }

  @Override
  public Subscription follow(Consumer<? super DeviceEvent> listener) {
    return owned(lifecycle.managerContext().events().subscribe(listener, true));
  }

  @Override
  public Subscription whenClosed(Runnable task) {
    return owner.whenClosed(Objects.requireNonNull(task, "task"));
  }

  @Override
  public ByteBuffer viewUnsafe(long address, int length) {
    if (address <= 0 || length <= 0 || address + length < 0) {
      throw new IllegalArgumentException(
          "not a range of memory: address=0x" + Long.toHexString(address) + " length=" + length);
    }
    return Raw.view(address, length);
  }

  @Override
  public long addressOf(ByteBuffer direct) {
    if (!direct.isDirect()) {
      throw new IllegalArgumentException(
          "a heap buffer moves, and has no address: use ByteBuffer.allocateDirect");
    }
    return Raw.addressOf(direct) + direct.position();
  }

  @Override
  public List<DeviceEvent> events() {
    return lifecycle.managerContext().events().latest();
  }

  @Override
  public Totals totals() {
    return lifecycle.managerContext().events().totals();
  }

  @Override
  public List<DeviceStatus> statuses() {
    return lifecycle.statuses();
  }

  @Override
  public DeviceStatus status(String device) {
    return lifecycle.status(device);
  }

  @Override
  public Map<String, Long> counters(String device, int port) {
    return lifecycle.counters(device, port);
  }

  @Override
  public List<DriverStatus> drivers() {
    return lifecycle.driverStatuses();
  }

  @Override
  public void add(String name, InetSocketAddress address) {
    lifecycle.add(name, address);
  }

  @Override
  public void remove(String name) {
    lifecycle.remove(name);
  }

  @Override
  public void bind(String device, String driver) {
    lifecycle.bind(device, driver);
  }

  @Override
  public void unbind(String device) {
    lifecycle.unbind(device);
  }

  @Override
  public SwapReport swap(String device, String driver) {
    return swapper.swap(device, driver);
  }

  @Override
  public SwapReport swap(String device, Path jar) {
    return swapper.swap(device, jar);
  }

  @Override
  public List<Resource> resources() {
    return lifecycle.bindings().stream().flatMap(binding -> binding.resources().stream()).toList();
  }

  @Override
  public void rescan() {
    lifecycle.rescan();
  }

  @Override
  public void close() {
    onClose.run();
  }

  private RdmaDevice handle(Binding binding) {
    return new DeviceHandle(binding, owner);
  }

  private Subscription owned(Subscription subscription) {
    owner.adopt(subscription);
    return () -> {
      subscription.close();
      owner.forget(subscription);
    };
  }
}
