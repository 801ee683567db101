package org.hotverbs.metrics.internal;

import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.Objects;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.metrics.Metrics;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Subscription;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;

/** In OSGi, records events, and serves metrics while the settings give an address. */
@Component(
    configurationPid = "hotverbs",
    service = {})
public final class MetricsComponent {
  private final DeviceManager manager;
  private final Subscription recording;
  private @Nullable Metrics served;
  private String address = "";

  @Activate
  public MetricsComponent(@Reference DeviceManager manager) {
    this.manager = manager;
    recording = Metrics.record(manager);
  }

  @Activate
  @Modified
  synchronized void configure(BundleContext context, Map<String, Object> configuration) {
    String wanted =
        Objects.toString(
                configuration.get(Metrics.ADDRESS),
                Objects.toString(context.getProperty(Metrics.ADDRESS), ""))
            .strip();
    String before = address;
    // The old server goes first, since the new address may overlap it.
    if (!wanted.equals(before) && !serveOn(wanted)) {
      serveOn(before);
    }
  }

  @Deactivate
  synchronized void deactivate() {
    serveOn("");
    recording.close();
  }

  private boolean serveOn(String next) {
    if (served != null) {
      served.close();
    }
    served = null;
    address = "";
    try {
      served =
          next.isEmpty()
              ? null
              : Metrics.serve(manager, Addresses.parse(next, Metrics.DEFAULT_PORT));
      address = next;
      return true;
    } catch (RdmaException | IllegalArgumentException e) {
      System.getLogger(MetricsComponent.class.getName())
          .log(
              Level.ERROR,
              "bad setting " + Metrics.ADDRESS + ": " + e.getMessage() + "; the old value stays");
      return false;
    }
  }
}
