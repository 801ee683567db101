package org.hotverbs.netty.internal;

import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/**
 * The device manager of channels that were given none. In OSGi it is the service, which this
 * component takes. Elsewhere one is open for as long as a domain uses it.
 */
@Component(
    immediate = true,
    service = {})
public final class DefaultRdma {
  private static volatile @Nullable Rdma service;

  // Used on the housekeeping thread.
  private static @Nullable Rdma opened;
  private static int users;

  @Activate
  @SuppressWarnings("StaticAssignmentInConstructor") // Netty makes the channels, by reflection.
  public DefaultRdma(@Reference Rdma rdma) {
    service = rdma;
  }

  @Deactivate
  void deactivate() {
    service = null;
  }

  static @Nullable Rdma service() {
    return service;
  }

  static Rdma acquire() {
    Rdma rdma = opened == null ? Rdma.open() : opened;
    opened = rdma;
    users++;
    return rdma;
  }

  static void release() {
    Rdma rdma = opened;
    if (--users == 0 && rdma != null) {
      opened = null;
      rdma.close();
    }
  }
}
