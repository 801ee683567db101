package org.hotverbs.manager.internal.osgi;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.manager.internal.lifecycle.DriverEntry;
import org.hotverbs.manager.internal.lifecycle.DriverJar;
import org.hotverbs.manager.internal.lifecycle.DriverLoader;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Driver;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.hooks.bundle.CollisionHook;
import org.osgi.util.tracker.ServiceTracker;

/** Tells the life cycle of driver services as they come and go, and installs bundles for swaps. */
final class DriverBundles implements DriverLoader, AutoCloseable {
  private static final System.Logger LOG = System.getLogger(DriverBundles.class.getName());
  // As a URL's fragment, it makes a location unique and still lets felix:update read the file.
  private static final String SWAP_MARK = "#swap-";

  private final BundleContext context;
  private final Lifecycle lifecycle;
  private final Workers workers;
  private final Tracker tracker;
  private final ServiceRegistration<CollisionHook> collisionHook;
  // By location: bundles that a swap is starting, whose drivers get no device until it says so.
  private final Map<String, List<DriverEntry>> staged = new ConcurrentHashMap<>();
  private final ThreadLocal<Boolean> installing = new ThreadLocal<>();

  DriverBundles(BundleContext context, Lifecycle lifecycle) {
    this.context = context;
    this.lifecycle = lifecycle;
    this.workers = lifecycle.managerContext().workers();
    this.tracker = new Tracker();
    // Two copies of one version run side by side for the length of a swap.
    CollisionHook allowCopies =
        (operation, target, collisions) -> {
          if (installing.get() != null
              || (operation == CollisionHook.UPDATING
                  && target.getLocation().contains(SWAP_MARK))) {
            collisions.clear();
          }
        };
    this.collisionHook = context.registerService(CollisionHook.class, allowCopies, null);
  }

  void open() {
    tracker.open();
  }

  @Override
  public List<DriverEntry> load(DriverJar jar) {
    if (jar.header(Constants.BUNDLE_SYMBOLICNAME).isEmpty()) {
      throw DriverJar.refusal("it is not an OSGi bundle: its manifest has no Bundle-SymbolicName");
    }
    return start(jar.path().toUri().toString(), jar.open());
  }

  @Override
  public List<DriverEntry> copy(DriverEntry original) {
    Bundle bundle =
        bundleOf(original)
            .orElseThrow(
                () ->
                    new RdmaException(
                        RdmaException.Kind.UNAVAILABLE, "its bundle has been uninstalled"));
    return bundle.getBundleId() == Constants.SYSTEM_BUNDLE_ID
        ? List.of()
        : start(
            bundle.getLocation().split(SWAP_MARK, 2)[0],
            new ByteArrayInputStream(BundleJars.repack(bundle)));
  }

  @Override
  public void unload(DriverEntry entry) {
    bundleOf(entry)
        .filter(bundle -> bundle.getBundleId() != Constants.SYSTEM_BUNDLE_ID)
        .ifPresent(this::uninstall);
  }

  @Override
  public void close() {
    tracker.close();
    collisionHook.unregister();
  }

  private List<DriverEntry> start(String source, InputStream jar) {
    String location = source + SWAP_MARK + java.util.UUID.randomUUID();
    List<DriverEntry> drivers = new CopyOnWriteArrayList<>();
    staged.put(location, drivers);
    try {
      workers.call("starting its bundle", timeout(), () -> installAndStart(location, jar));
      if (drivers.isEmpty()) {
        throw new RdmaException(
            RdmaException.Kind.FAILED,
            "its bundle started but gave no "
                + Driver.class.getName()
                + " service; if it has a component, that failed (see the log) or lacks a reference");
      }
      staged.remove(location);
      return drivers;
    } catch (RdmaException e) {
      Runnable discard =
          () -> {
            // Until the bundle is gone it stays staged, so that a start that ends late binds
            // nothing.
            Bundle bundle = context.getBundle(location);
            if (bundle == null || uninstall(bundle)) {
              staged.remove(location);
            }
          };
      if (e.kind() == RdmaException.Kind.TIMEOUT) {
        workers.run(discard);
      } else {
        discard.run();
      }
      throw e;
    }
  }

  private Bundle installAndStart(String location, InputStream jar) {
    installing.set(true);
    try {
      Bundle bundle = context.installBundle(location, jar);
      bundle.start();
      return bundle;
    } catch (BundleException e) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          e.getType() == BundleException.ACTIVATOR_ERROR
              ? "its start threw " + e.getCause()
              : e.getType() == BundleException.RESOLVE_ERROR
                  ? "it does not resolve: "
                      + String.valueOf(e.getMessage()).split(" Unresolved requirements", 2)[0]
                  : "it cannot be installed: " + e.getMessage());
    } finally {
      installing.remove();
    }
  }

  private boolean uninstall(Bundle bundle) {
    try {
      return workers.call(
          "uninstalling bundle " + bundle.getBundleId(),
          timeout(),
          () -> {
            if (bundle.getState() != Bundle.UNINSTALLED) {
              bundle.uninstall();
            }
            return true;
          });
    } catch (RdmaException e) {
      LOG.log(Level.WARNING, e.getMessage());
      return false;
    }
  }

  private Optional<Bundle> bundleOf(DriverEntry entry) {
    return Optional.ofNullable(entry.origin().bundleId()).map(context::getBundle);
  }

  private Duration timeout() {
    return lifecycle.managerContext().settings().driverTimeout();
  }

  private final class Tracker extends ServiceTracker<Driver, DriverEntry> {
    Tracker() {
      super(DriverBundles.this.context, Driver.class, null);
    }

    @Override
    public @Nullable DriverEntry addingService(ServiceReference<Driver> reference) {
      Bundle bundle = reference.getBundle();
      Driver driver = DriverBundles.this.context.getService(reference);
      if (driver == null || bundle == null) {
        return null;
      }
      int ranking =
          reference.getProperty(Constants.SERVICE_RANKING) instanceof Integer given ? given : 0;
      DriverEntry entry =
          new DriverEntry(
              driver,
              new DriverEntry.Origin(
                  bundle.getVersion().toString(),
                  bundle.getBundleId(),
                  ranking,
                  bundle.getBundleId()));
      Optional.ofNullable(staged.get(bundle.getLocation()))
          .ifPresentOrElse(drivers -> drivers.add(entry), () -> lifecycle.addDriver(entry));
      return entry;
    }

    @Override
    public void removedService(ServiceReference<Driver> reference, DriverEntry entry) {
      lifecycle.removeDriver(entry);
      DriverBundles.this.context.ungetService(reference);
    }
  }
}
