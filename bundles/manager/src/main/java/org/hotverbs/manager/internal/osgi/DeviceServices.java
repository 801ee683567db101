package org.hotverbs.manager.internal.osgi;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.hotverbs.manager.internal.concurrent.Mailbox;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.manager.internal.handles.DeviceHandle;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.Subscription;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;

/**
 * Keeps one service registered for each bound device. The framework runs service listeners on the
 * registering thread, so each device's changes go through a mailbox of their own.
 */
final class DeviceServices implements AutoCloseable {
  private final BundleContext context;
  private final Lifecycle lifecycle;
  private final Clients clients;
  private final Map<Binding, Published> published = new HashMap<>();
  private final Subscription subscription;
  private boolean closed;

  DeviceServices(BundleContext context, Lifecycle lifecycle, Clients clients) {
    this.context = context;
    this.lifecycle = lifecycle;
    this.clients = clients;
    this.subscription = lifecycle.managerContext().events().subscribe(event -> refresh(), true);
  }

  private synchronized void refresh() {
    Set<Binding> live = closed ? Set.of() : Set.copyOf(lifecycle.bindings());
    published.entrySet().stream()
        .filter(entry -> !live.contains(entry.getKey()))
        .forEach(entry -> entry.getValue().withdraw());
    published.keySet().retainAll(live);
    live.forEach(binding -> published.computeIfAbsent(binding, Published::new).update());
  }

  @Override
  public synchronized void close() {
    subscription.close();
    closed = true;
    refresh();
  }

  private final class Published {
    private final Binding binding;
    private final Mailbox changes = new Mailbox(lifecycle.managerContext().workers());
    private Map<String, Object> properties = Map.of();
    private @Nullable ServiceRegistration<?> registration;

    Published(Binding binding) {
      this.binding = binding;
    }

    void update() {
      Map<String, Object> now = propertiesOf(binding);
      if (!now.equals(properties)) {
        properties = now;
        change(
            () -> {
              if (registration == null) {
                registration =
                    context.registerService(
                        RdmaDevice.class,
                        clients.<RdmaDevice>perClient(owner -> new DeviceHandle(binding, owner)),
                        FrameworkUtil.asDictionary(now));
              } else {
                registration.setProperties(FrameworkUtil.asDictionary(now));
              }
            });
      }
    }

    void withdraw() {
      change(() -> Optional.ofNullable(registration).ifPresent(ServiceRegistration::unregister));
    }

    private void change(Runnable change) {
      changes.post(
          () -> {
            try {
              change.run();
            } catch (IllegalStateException bundleStopped) {
              // The framework has withdrawn all of this bundle's services.
            }
          });
    }
  }

  private static Map<String, Object> propertiesOf(Binding binding) {
    DeviceInfo info = binding.info();
    Map<String, Object> properties = new HashMap<>();
    properties.put(RdmaDevice.NAME_PROPERTY, info.name());
    properties.put(RdmaDevice.DRIVER_PROPERTY, binding.driverName());
    properties.put(
        RdmaDevice.ACTIVE_PORTS_PROPERTY,
        info.ports().stream().filter(PortInfo::isActive).map(PortInfo::number).toList());
    properties.compute(RdmaDevice.GUID_PROPERTY, (key, none) -> info.nodeGuid());
    properties.compute(RdmaDevice.NUMA_PROPERTY, (key, none) -> info.numaNode());
    return properties;
  }
}
