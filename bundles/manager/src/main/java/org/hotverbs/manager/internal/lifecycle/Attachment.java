package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.manager.internal.handles.SessionGuard;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * An open device and whichever driver holds it: one that serves, or none while a snapshot waits for
 * the next. Changed under the life cycle's lock.
 */
final class Attachment {
  private static final System.Logger LOG = System.getLogger(Attachment.class.getName());
  // Memory that a device may still touch, because its driver would not stop, must never be
  // collected.
  private static final List<Object> QUARANTINE = new CopyOnWriteArrayList<>();

  final Binding binding;
  private final ManagerContext managerContext;
  private final SessionGuard guard;
  private final AutoCloseable resources;
  private volatile @Nullable DriverEntry driver;
  private volatile long driverSince = System.nanoTime();
  private @Nullable Session session;
  private byte @Nullable [] parked;
  private @Nullable HandOver unfinished;
  // A release that ran out of heap is repeated, and must not poll queues that it has freed.
  private boolean salvaged;

  Attachment(
      ManagerContext managerContext,
      Binding.Supervisor supervisor,
      DriverEntry driver,
      Sessions.Opened opened) {
    this.managerContext = managerContext;
    this.binding =
        new Binding(supervisor, managerContext.workers(), opened.session(), opened.capabilities());
    this.guard = binding.guard();
    this.resources = opened.resources();
    this.session = opened.session();
    this.driver = driver;
  }

  /** Returns the driver, or null while suspended. */
  @Nullable DriverEntry driver() {
    return driver;
  }

  Duration timeWithDriver() {
    return Duration.ofNanos(System.nanoTime() - driverSince);
  }

  /**
   * Asks the session something; there is no answer while it is suspended, busy for long, or broken.
   */
  <T> Optional<T> ask(String what, Function<Session, T> question) {
    try {
      return managerContext.call(
          what, () -> guard.controlIfOpen(managerContext.settings().maxPause(), question));
    } catch (RdmaException e) {
      // A shortage would be reported again at every scan.
      LOG.log(
          e.kind() == RdmaException.Kind.EXHAUSTED ? Level.DEBUG : Level.WARNING, e.getMessage());
      return Optional.empty();
    }
  }

  /**
   * Gives the device to another driver, and returns the pause.
   *
   * @throws RdmaException with everything as it was
   */
  Duration handTo(DriverEntry successor, DeviceInfo device) {
    Session old = session;
    Session next = Sessions.create(managerContext, successor, device);
    long pauseNanos;
    try {
      pauseNanos = withControl(() -> takeOver(old, next));
    } catch (RuntimeException e) {
      Sessions.detach(managerContext, next);
      throw e;
    }
    session = next;
    driver = successor;
    driverSince = System.nanoTime();
    parked = null;
    if (old != null) {
      Sessions.detach(managerContext, old);
    }
    return Duration.ofNanos(pauseNanos);
  }

  private long takeOver(@Nullable Session old, Session next) {
    // Without a pause, this finds most faults of the new driver and warms its code.
    Snapshot snapshot =
        old == null
            ? Snapshot.fromBytes(Objects.requireNonNull(parked))
            : managerContext.call(
                "the old driver's snapshot", () -> Objects.requireNonNull(old.snapshot()));
    Capabilities capabilities =
        managerContext.call(
            "the new driver's restore",
            () -> {
              next.restore(snapshot);
              return Objects.requireNonNull(next.capabilities());
            });
    List<Feature> missing =
        binding.capabilities().features().stream()
            .filter(feature -> !capabilities.has(feature))
            .sorted()
            .toList();
    if (!missing.isEmpty()) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "it lacks " + missing + ", which applications may rely on");
    }
    long pauseNanos = 0;
    if (old == null) {
      managerContext.run("the new driver's resume", next::resume);
      guard.openGates(next);
    } else {
      pauseNanos = handOver(old, next).pauseNanos();
    }
    binding.setCapabilities(capabilities);
    return pauseNanos;
  }

  /**
   * Takes a snapshot and lets the driver go, leaving the gates closed.
   *
   * @throws RdmaException with everything as it was
   */
  void suspend() {
    Session old = Objects.requireNonNull(session);
    parked = withControl(() -> handOver(old, null)).snapshot().toBytes();
    session = null;
    driver = null;
    Sessions.detach(managerContext, old);
  }

  /**
   * Releases the device, then flushes every queue.
   *
   * @throws RdmaException with everything as it was, if a thread is stuck in the driver
   */
  void release(String cause) {
    withControl(
        () -> {
          Session last = session;
          if (last != null && !salvaged) {
            guard.closeGates();
            if (!SessionGuard.awaitCallsInFlight(
                guard.gates(), Deadline.after(managerContext.settings().maxPause()))) {
              guard.openGates(last);
              throw stuck();
            }
            binding.salvage(last);
            salvaged = true;
          }
          if (!Sessions.close(managerContext, last, resources)) {
            QUARANTINE.add(binding.everythingOpen());
          }
          session = null;
          driver = null;
          binding.lose(cause);
          return true;
        });
  }

  private HandOver.Outcome handOver(Session old, @Nullable Session next) {
    HandOver attempt = new HandOver(managerContext, guard, old, next);
    try {
      return attempt.perform();
    } finally {
      unfinished = attempt.isStuckInPause() ? attempt : null;
    }
  }

  private <T> T withControl(Supplier<T> action) {
    if (unfinished != null && unfinished.isStuckInPause()) {
      throw stuck();
    }
    unfinished = null;
    if (!guard.lock(managerContext.settings().driverTimeout())) {
      throw stuck();
    }
    try {
      if (!binding.dismissLeaders(Deadline.after(managerContext.settings().maxPause()))) {
        throw stuck();
      }
      return action.get();
    } finally {
      guard.unlock();
      binding.wakeAll();
    }
  }

  private static RdmaException stuck() {
    return new RdmaException(
        RdmaException.Kind.TIMEOUT,
        "a thread is stuck inside the driver; a thread dump shows where");
  }
}
