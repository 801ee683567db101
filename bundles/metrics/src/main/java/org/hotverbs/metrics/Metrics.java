package org.hotverbs.metrics;

import java.net.InetSocketAddress;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.metrics.internal.Exporter;
import org.hotverbs.metrics.internal.FlightEvents;
import org.hotverbs.metrics.internal.Page;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.Subscription;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The metrics of a manager. In OSGi, the setting {@link #ADDRESS} serves them and events are
 * recorded.
 */
@ProviderType
public interface Metrics extends AutoCloseable {
  /** The setting that gives the {@code HOST:PORT} to serve on. */
  String ADDRESS = "hotverbs.metrics.address";

  /** The port of an address that names none. */
  int DEFAULT_PORT = 9479;

  /** Returns the page in Prometheus's text format. */
  static String page(DeviceManager manager) {
    return Page.text(manager);
  }

  /** Serves {@code /metrics} and {@code /health} over HTTP until closed. */
  static Metrics serve(DeviceManager manager, InetSocketAddress address) {
    return new Exporter(manager, address);
  }

  /**
   * Passes the devices' events to the Flight Recorder, as {@code org.hotverbs.DeviceEvent}, until
   * closed.
   */
  static Subscription record(Rdma rdma) {
    return rdma.subscribe(FlightEvents::record);
  }

  InetSocketAddress address();

  @Override
  void close();
}
