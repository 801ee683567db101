package org.hotverbs.manager.internal.plain;

import java.util.List;
import java.util.Optional;
import org.hotverbs.ffi.Calls;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.ManagerView;
import org.hotverbs.manager.internal.Visibility;
import org.hotverbs.manager.internal.handles.Owner;
import org.hotverbs.manager.internal.lifecycle.DriverEntry;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.manager.internal.lifecycle.ManagerContext;
import org.hotverbs.manager.internal.lifecycle.Swapper;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.RdmaProvider;

/** Starts a manager on a plain module path or class path. */
public final class PlainProvider implements RdmaProvider {
  public PlainProvider() {}

  @Override
  public Rdma open() {
    return start(Settings.from(System::getProperty), installedDrivers());
  }

  public static List<Driver> installedDrivers() {
    Calls.require(); // Making a driver may load a library.
    return InstalledDrivers.load();
  }

  public static DeviceManager start(Settings settings, List<? extends Driver> drivers) {
    Calls.require();
    Lifecycle lifecycle = new Lifecycle(new ManagerContext(settings));
    try {
      drivers.forEach(
          driver -> lifecycle.addDriver(new DriverEntry(driver, originOf(driver.getClass()))));
      lifecycle.start();
    } catch (RuntimeException e) {
      lifecycle.close();
      throw e;
    }
    Swapper swapper = new Swapper(lifecycle, new DriverJars(lifecycle.managerContext(), drivers));
    swapper.repeatKeptSwaps();
    Visibility visibility = new Visibility(lifecycle, swapper);
    Owner owner = new Owner("application");
    return new ManagerView(
        lifecycle,
        swapper,
        owner,
        () -> {
          visibility.close();
          owner.prepareToStop();
          lifecycle.close();
          owner.stop();
        });
  }

  private static DriverEntry.Origin originOf(Class<?> type) {
    return new DriverEntry.Origin(
        Optional.ofNullable(type.getModule().getDescriptor())
            .flatMap(module -> module.rawVersion())
            .orElse(type.getPackage().getImplementationVersion()),
        null,
        0,
        null);
  }
}
