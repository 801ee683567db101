package org.hotverbs.rdma;

import org.osgi.annotation.versioning.ProviderType;

/** A share in a software device that {@link Rdma#borrowDevice} has plugged in. Thread-safe. */
@ProviderType
public interface DeviceLoan extends AutoCloseable {
  /** Returns the device's name. */
  String device();

  /** Gives the share back. The device is pulled out with the last one. */
  @Override
  void close();
}
