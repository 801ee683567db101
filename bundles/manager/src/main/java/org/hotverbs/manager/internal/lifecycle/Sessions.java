package org.hotverbs.manager.internal.lifecycle;

import java.util.Objects;
import java.util.Optional;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/** The calls that start and end sessions, none of which may hang the manager. */
final class Sessions {
  private static final System.Logger LOG = System.getLogger(Sessions.class.getName());

  /** A session that serves a device which it has just opened. */
  record Opened(Session session, AutoCloseable resources, Capabilities capabilities) {}

  private Sessions() {}

  static Optional<String> unavailableReason(ManagerContext managerContext, DriverEntry entry) {
    try {
      return managerContext.call(
          "its check", () -> Objects.requireNonNull(entry.driver.unavailableReason()));
    } catch (RdmaException e) {
      return Optional.of(e.getMessage());
    }
  }

  static Session create(ManagerContext managerContext, DriverEntry entry, DeviceInfo device) {
    managerContext
        .call("its check", () -> Objects.requireNonNull(entry.driver.unavailableReason(device)))
        .ifPresent(
            reason -> {
              throw new RdmaException(RdmaException.Kind.UNAVAILABLE, reason);
            });
    return managerContext
        .workers()
        .call(
            "starting a session",
            managerContext.settings().driverTimeout(),
            () -> Objects.requireNonNull(entry.driver.newSession(device)),
            Session::detach);
  }

  static Opened open(ManagerContext managerContext, DriverEntry entry, DeviceInfo device) {
    Session session = create(managerContext, entry, device);
    return managerContext
        .workers()
        .call(
            "opening the device",
            managerContext.settings().driverTimeout(),
            () -> {
              AutoCloseable resources = null;
              try {
                session.open();
                resources = Objects.requireNonNull(session.resources());
                Opened opened =
                    new Opened(session, resources, Objects.requireNonNull(session.capabilities()));
                session.resume();
                return opened;
              } catch (Throwable e) {
                session.detach();
                if (resources != null) {
                  resources.close();
                }
                throw e;
              }
            },
            late -> close(managerContext, late.session(), late.resources()));
  }

  /**
   * Ends a session, if any, and releases its device. Returns false if the device may still be
   * active.
   */
  static boolean close(
      ManagerContext managerContext, @Nullable Session session, AutoCloseable resources) {
    // Releasing memory under a driver's thread that did not stop would crash the JVM.
    return (session == null
            || (quietly(managerContext, "the driver's pause", session::pause)
                && detach(managerContext, session)))
        && quietly(
            managerContext,
            "releasing the device",
            () -> {
              try {
                resources.close();
              } catch (Exception e) {
                throw new IllegalStateException(e);
              }
            });
  }

  static boolean detach(ManagerContext managerContext, Session session) {
    return quietly(managerContext, "the driver's detach", session::detach);
  }

  /** Makes a call whose failure cannot be helped. Returns false if it is still running. */
  static boolean quietly(ManagerContext managerContext, String what, Runnable call) {
    try {
      managerContext.run(what, call);
      return true;
    } catch (RdmaException e) {
      Threads.warn(LOG, e.getMessage(), null);
      return e.kind() != RdmaException.Kind.TIMEOUT;
    }
  }
}
