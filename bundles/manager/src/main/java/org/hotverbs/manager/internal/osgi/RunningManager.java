package org.hotverbs.manager.internal.osgi;

import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.ManagerView;
import org.hotverbs.manager.internal.Visibility;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.manager.internal.lifecycle.ManagerContext;
import org.hotverbs.manager.internal.lifecycle.Swapper;
import org.hotverbs.rdma.Rdma;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;

/** A manager and its services in a framework. */
final class RunningManager implements AutoCloseable {
  private final Lifecycle lifecycle;
  private final DriverBundles drivers;
  private final Visibility visibility;
  private final Clients clients;
  private final DeviceServices devices;
  private final ServiceRegistration<?> registration;

  RunningManager(BundleContext context, Settings settings) {
    lifecycle = new Lifecycle(new ManagerContext(settings));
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
    swapper.repeatKeptSwaps();
    visibility = new Visibility(lifecycle, swapper);
    clients = new Clients(context);
    devices = new DeviceServices(context, lifecycle, clients);
    registration =
        context.registerService(
            new String[] {Rdma.class.getName(), DeviceManager.class.getName()},
            clients.perClient(owner -> new ManagerView(lifecycle, swapper, owner, owner::closeAll)),
            null);
  }

  void configure(Settings settings) {
    lifecycle.configure(settings);
  }

  @Override
  public void close() {
    visibility.close();
    clients.prepareToStop();
    registration.unregister();
    devices.close();
    lifecycle.close();
    clients.close();
    drivers.close();
  }
}
