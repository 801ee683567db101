package org.hotverbs.manager.internal.osgi;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.Objects;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.ManagerView;
import org.hotverbs.manager.internal.lifecycle.Facilities;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.manager.internal.lifecycle.Swapper;
import org.hotverbs.rdma.Rdma;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;

/**
 * Runs the manager in OSGi, with settings from the PID {@code hotverbs}, then framework properties.
 */
@Component(
    configurationPid = "hotverbs",
    service = {})
public final class ManagerComponent {
  private final BundleContext context;
  private final Lifecycle lifecycle;
  private final DriverBundles drivers;
  private final Clients clients;
  private final DeviceServices devices;
  private final ServiceRegistration<?> registration;

  @Activate
  public ManagerComponent(BundleContext context, Map<String, Object> configuration) {
    this.context = context;
    lifecycle = new Lifecycle(new Facilities(settings(context, configuration)));
    drivers = new DriverBundles(context, lifecycle);
    try {
      drivers.open();
      lifecycle.start();
    } catch (RuntimeException e) {
      lifecycle.close();
      drivers.close();
      throw e;
    }
    Swapper swapper = new Swapper(lifecycle, drivers);
    clients = new Clients(context);
    devices = new DeviceServices(context, lifecycle, clients);
    registration =
        context.registerService(
            new String[] {Rdma.class.getName(), DeviceManager.class.getName()},
            clients.perClient(owner -> new ManagerView(lifecycle, swapper, owner, owner::closeAll)),
            null);
  }

  @Modified
  void modified(Map<String, Object> configuration) {
    try {
      lifecycle.facilities().configure(settings(context, configuration));
    } catch (IllegalArgumentException e) {
      System.getLogger(ManagerComponent.class.getName())
          .log(Level.WARNING, e.getMessage() + "; the old settings stay");
    }
  }

  @Deactivate
  void deactivate() {
    registration.unregister();
    devices.close();
    lifecycle.close();
    clients.close();
    drivers.close();
  }

  private static Settings settings(BundleContext context, Map<String, Object> configuration) {
    return Settings.from(key -> Objects.toString(configuration.get(key), context.getProperty(key)));
  }
}
