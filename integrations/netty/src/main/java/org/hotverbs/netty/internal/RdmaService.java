package org.hotverbs.netty.internal;

import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** In OSGi, the device manager of channels that were given none. */
@Component(
    immediate = true,
    service = {})
public final class RdmaService {
  private static volatile @Nullable Rdma service;

  @Activate
  @SuppressWarnings("StaticAssignmentInConstructor") // Netty makes the channels, by reflection.
  public RdmaService(@Reference Rdma rdma) {
    service = rdma;
  }

  @Deactivate
  void deactivate() {
    service = null;
  }

  static @Nullable Rdma get() {
    return service;
  }
}
