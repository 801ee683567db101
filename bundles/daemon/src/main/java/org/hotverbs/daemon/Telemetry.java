package org.hotverbs.daemon;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.metrics.Metrics;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Subscription;
import org.hotverbs.shell.Output;
import org.jspecify.annotations.Nullable;

/**
 * What a daemon tells of one manager: its events in the log, and its metrics if they are wanted.
 */
final class Telemetry implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Telemetry.class.getName());

  private final @Nullable Metrics metrics;
  private final @Nullable InetSocketAddress metricsAddress;
  private final Subscription events;

  Telemetry(DeviceManager manager, @Nullable InetSocketAddress wanted) {
    metrics = wanted == null ? null : Metrics.serve(manager, wanted);
    metricsAddress = metrics == null ? null : metrics.address();
    events = manager.subscribe(Telemetry::log);
  }

  @Nullable InetSocketAddress metricsAddress() {
    return metricsAddress;
  }

  @Override
  public void close() {
    events.close();
    if (metrics != null) {
      metrics.close();
    }
  }

  private static void log(DeviceEvent event) {
    LOG.log(Level.INFO, Output.printable(event.kind() + " " + Output.subjectAndDetail(event)));
  }
}
