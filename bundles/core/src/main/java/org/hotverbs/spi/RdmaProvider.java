package org.hotverbs.spi;

import org.hotverbs.rdma.Rdma;
import org.osgi.annotation.versioning.ProviderType;

/** How {@link Rdma#open()} finds the device manager outside OSGi. */
@ProviderType
public interface RdmaProvider {
  Rdma open();
}
