package org.hotverbs.ibverbs;

import java.util.Optional;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;

/**
 * Makes sessions on the system's libibverbs. All of them write and read one snapshot format, so
 * drivers that are built on this class can replace each other under traffic. Thread-safe.
 */
public final class Ibverbs {
  private Ibverbs() {}

  /** Serves {@link Driver#unavailableReason()}: tries to load the library. */
  public static Optional<String> unavailableReason() {
    try {
      Libibverbs.system();
      return Optional.empty();
    } catch (RdmaException e) {
      return Optional.of(e.getMessage());
    }
  }

  /** Serves {@link Driver#newSession} for a device that behaves as the verbs specification says. */
  public static Session newSession(DeviceInfo device) {
    return newSession(device, new Quirks() {});
  }

  /**
   * Serves {@link Driver#newSession} for a device of which the driver knows more.
   *
   * @throws RdmaException if the library is missing
   */
  public static Session newSession(DeviceInfo device, Quirks quirks) {
    return new VerbsSession(Libibverbs.system(), device, quirks);
  }
}
