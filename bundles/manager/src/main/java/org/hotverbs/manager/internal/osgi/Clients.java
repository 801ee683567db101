package org.hotverbs.manager.internal.osgi;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.hotverbs.manager.internal.handles.Owner;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.ServiceFactory;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.SynchronousBundleListener;

/** Gives each client bundle its own view of a service, and closes what it opened when it stops. */
final class Clients implements AutoCloseable {
  private final BundleContext context;
  private final Map<Bundle, Owner> owners = new ConcurrentHashMap<>();
  private final SynchronousBundleListener listener = this::bundleChanged;

  Clients(BundleContext context) {
    this.context = context;
    context.addBundleListener(listener);
  }

  <T> ServiceFactory<T> perClient(Function<Owner, T> view) {
    return new ServiceFactory<>() {
      @Override
      public T getService(Bundle client, ServiceRegistration<T> registration) {
        return view.apply(
            owners.computeIfAbsent(
                client,
                bundle -> new Owner(bundle.getSymbolicName() + " [" + bundle.getBundleId() + "]")));
      }

      @Override
      public void ungetService(Bundle client, ServiceRegistration<T> registration, T service) {
        // Handles outlive the service that they came from, until their bundle stops.
      }
    };
  }

  private void bundleChanged(BundleEvent event) {
    Owner owner = event.getType() == BundleEvent.STOPPED ? owners.remove(event.getBundle()) : null;
    if (owner != null) {
      owner.stop();
    }
  }

  /** Runs the clients' closing tasks, which need a manager that still works. */
  void prepareToStop() {
    owners.values().forEach(Owner::prepareToStop);
  }

  @Override
  public void close() {
    context.removeBundleListener(listener);
    owners.values().forEach(Owner::stop);
  }
}
