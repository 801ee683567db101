package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * One device's life: which driver it should have, and getting it there. Changed under the life
 * cycle's lock; what is volatile may be read without it.
 */
final class ManagedDevice implements Binding.Supervisor {
  private static final System.Logger LOG = System.getLogger(ManagedDevice.class.getName());
  private static final Duration RETRY = Duration.ofMillis(500);

  private final ManagerContext managerContext;
  private final EventLog events;
  private final Runnable requestScan;
  private final Bids bids;
  // Drivers that failed to take over; the manager does not try them again by itself.
  private final Set<DriverEntry> turnedDown = new HashSet<>();
  private DeviceInfo discovered;
  private boolean addressesStale;
  private @Nullable String preferred;
  private boolean keptUnbound;
  private @Nullable String releaseDue;
  private long suspensions;
  private volatile DeviceInfo info;
  private volatile @Nullable Attachment attachment;
  private volatile String driverName = "";
  private volatile String reason = "it has just appeared";
  private volatile List<String> candidates = List.of();

  ManagedDevice(ManagerContext managerContext, DeviceInfo discovered, Runnable requestScan) {
    this.managerContext = managerContext;
    this.events = managerContext.events();
    this.requestScan = requestScan;
    this.bids = new Bids(managerContext);
    this.discovered = discovered;
    this.info = discovered;
    preferred =
        managerContext.choices.get(SavedOverrides.Topic.DRIVER, discovered.name()).orElse(null);
    if (managerContext.choices.get(SavedOverrides.Topic.UNBOUND, discovered.name()).isPresent()) {
      keepUnbound();
    }
  }

  @Override
  public DeviceInfo info() {
    return info;
  }

  @Override
  public String driverName() {
    return driverName;
  }

  @Override
  public Map<String, Long> counters(int port) {
    DeviceInfo device = info;
    if (device.port(port).isEmpty()) {
      throw new IllegalArgumentException(device.name() + " has no such port: port=" + port);
    }
    Map<String, Long> counters = new TreeMap<>();
    if (device.subsystem() != DeviceInfo.Subsystem.SOFTWARE) {
      counters.putAll(managerContext.discovery().counters(device.name(), port));
    }
    Optional.ofNullable(attachment)
        .flatMap(
            open -> open.ask("reading counters", session -> Map.copyOf(session.counters(port))))
        .ifPresent(counters::putAll);
    return Collections.unmodifiableMap(counters);
  }

  @Override
  public void queueFailed(String detail) {
    events.add(DeviceEvent.Kind.QUEUE_FAILED, name(), detail);
  }

  String name() {
    return info.name();
  }

  Optional<Binding> binding() {
    return Optional.ofNullable(attachment).map(open -> open.binding);
  }

  Optional<DriverEntry> driver() {
    return Optional.ofNullable(attachment).map(Attachment::driver);
  }

  /** Says whether something is open on it, and its driver has served it for at least so long. */
  boolean isInUseWithOneDriverFor(Duration least) {
    Attachment open = attachment;
    return open != null && open.binding.isInUse() && open.timeWithDriver().compareTo(least) >= 0;
  }

  DeviceStatus status() {
    Optional<String> driver = driver().map(DriverEntry::name);
    return new DeviceStatus(
        info, driver.orElse(null), driver.isPresent() ? null : reason, candidates);
  }

  /**
   * Returns the description if its address tables can be trusted, as the driver reports changes.
   */
  Optional<DeviceInfo> stillValid() {
    return driver().isPresent() && !addressesStale ? Optional.of(discovered) : Optional.empty();
  }

  void markAddressesStale() {
    addressesStale = true;
  }

  void update(DeviceInfo found) {
    discovered = found;
    addressesStale = false;
    if (found.obstacle() != null && attachment != null && !nodeIsThere(found)) {
      // The kernel takes the node away first, and then waits for us to close it.
      release(name() + " was removed");
    }
    describe();
  }

  void releaseIfNodeIsGone() {
    if (attachment != null && discovered.node() != null && !nodeIsThere(discovered)) {
      release(name() + " was removed");
    }
  }

  private static boolean nodeIsThere(DeviceInfo device) {
    return device.node() != null && Files.exists(device.node());
  }

  /** Asks the driver again, for a device that sysfs does not know. */
  void describe() {
    DeviceInfo found = discovered;
    DeviceInfo before = info;
    Attachment open = attachment;
    DeviceInfo after =
        open == null
            ? found
            : open.ask("describing " + found.name(), session -> session.describe(found))
                .orElse(found.subsystem() == DeviceInfo.Subsystem.SOFTWARE ? before : found);
    info = after;
    Changes.report(before, after, events);
  }

  List<DriverEntry> bidders(Collection<DriverEntry> drivers) {
    return bids.rank(discovered, drivers);
  }

  /**
   * Moves the device towards the best driver there is.
   *
   * @param arrival a driver that has just started, which replaces an older copy of itself
   */
  void reconcile(Collection<DriverEntry> drivers, @Nullable DriverEntry arrival) {
    List<DriverEntry> bidders = new ArrayList<>(bidders(drivers));
    candidates = bidders.stream().map(DriverEntry::name).distinct().toList();
    turnedDown.retainAll(drivers);
    bidders.sort(Comparator.comparing(entry -> !entry.name().equals(preferred)));
    if (releaseDue != null || keptUnbound) {
      return;
    }
    if (attachment == null) {
      attachFirst(bidders);
      return;
    }
    boolean served = driver().filter(entry -> !entry.isGone()).isPresent();
    for (DriverEntry bidder : bidders) {
      if (served && bidder != arrival && bidder.name().equals(driverName)) {
        return;
      }
      if (!turnedDown.contains(bidder) && tryHandTo(bidder)) {
        return;
      }
    }
    if (!served && driver().isPresent()) {
      suspend();
    }
  }

  private void attachFirst(List<DriverEntry> bidders) {
    if (discovered.obstacle() != null) {
      reason = discovered.obstacle();
      return;
    }
    Set<String> refusals = new LinkedHashSet<>(); // Copies of one driver say the same.
    for (DriverEntry bidder : bidders) {
      try {
        attach(bidder);
        return;
      } catch (RdmaException e) {
        refusals.add(bidder.name() + ": " + e.getMessage());
      }
    }
    reason =
        refusals.isEmpty()
            ? "no driver bids for it: install "
                + (discovered.isEfa()
                    ? "hotverbs-driver-libfabric"
                    : "the driver bundle for this kind of device")
            : String.join("; ", refusals);
  }

  private void attach(DriverEntry entry) {
    Attachment opened =
        new Attachment(
            managerContext, this, entry, Sessions.open(managerContext, entry, discovered));
    DeviceInfo found = discovered;
    info =
        opened.ask("describing " + found.name(), session -> session.describe(found)).orElse(found);
    driverName = entry.name();
    turnedDown.clear();
    attachment = opened;
    events.add(DeviceEvent.Kind.BOUND, name(), "to " + entry);
    readEvents(opened);
  }

  private boolean tryHandTo(DriverEntry entry) {
    try {
      handTo(entry);
      return true;
    } catch (RdmaException e) {
      if (e.kind() != RdmaException.Kind.EXHAUSTED) {
        turnedDown.add(entry);
      }
      return false;
    }
  }

  /** Swaps to a driver, and returns the pause. If it throws, nothing has changed. */
  Duration handTo(DriverEntry entry) {
    Attachment open = attachment;
    if (open == null) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE, name() + " has no driver to replace: " + reason);
    }
    String from = driver().map(DriverEntry::toString).orElse("no driver");
    Duration pause;
    try {
      pause = open.handTo(entry, info);
    } catch (RdmaException e) {
      throw swapFailed(entry.toString(), e);
    }
    driverName = entry.name();
    events.addSwap(
        name(),
        "from "
            + from
            + " to "
            + entry
            + (pause.isZero() ? "" : ", pausing for " + pause.toNanos() / 1000 + " us"),
        pause);
    readEvents(open);
    return pause;
  }

  /** Logs a swap that failed, and returns what to tell whoever asked for it. */
  RdmaException swapFailed(String target, RdmaException cause) {
    String message =
        "cannot swap "
            + name()
            + " to "
            + target
            + ": "
            + cause.getMessage()
            + driver().map(entry -> "; " + entry + " goes on serving").orElse("");
    events.add(DeviceEvent.Kind.SWAP_FAILED, name(), message);
    return new RdmaException(cause.kind(), message);
  }

  void prefer(DriverEntry entry) {
    preferred = entry.name();
    keptUnbound = false;
    if (!managerContext
        .choices
        .get(SavedOverrides.Topic.DRIVER, name())
        .orElse("")
        .equals(preferred)) {
      managerContext.choices.set(SavedOverrides.Topic.REPLACED, name(), null);
    }
    managerContext.choices.set(SavedOverrides.Topic.DRIVER, name(), preferred);
    managerContext.choices.set(SavedOverrides.Topic.UNBOUND, name(), null);
  }

  /** Gives the device to a driver, live if it is in use. */
  void bind(DriverEntry entry) {
    if (attachment != null && !driver().map(DriverEntry::name).equals(Optional.of(entry.name()))) {
      try {
        handTo(entry);
      } catch (RdmaException e) {
        if (binding().orElseThrow().isInUse()) {
          throw new RdmaException(
              e.kind(), e.getMessage() + ". To drop its connections, unbind it first");
        }
        releaseNow(name() + " was given to another driver");
      }
    }
    if (attachment == null) {
      if (discovered.obstacle() != null) {
        throw new RdmaException(
            RdmaException.Kind.UNAVAILABLE, name() + " cannot be opened: " + discovered.obstacle());
      }
      attach(entry);
    }
    prefer(entry);
  }

  void unbind() {
    releaseNow(name() + " was unbound by an operator");
    keepUnbound();
    managerContext.choices.set(SavedOverrides.Topic.UNBOUND, name(), "true");
  }

  private void keepUnbound() {
    keptUnbound = true;
    reason = "it was unbound by an operator; bind gives it a driver again";
  }

  private void suspend() {
    Attachment open = Objects.requireNonNull(attachment);
    try {
      open.suspend();
    } catch (RdmaException e) {
      LOG.log(
          Level.WARNING,
          name() + " keeps the code of its stopped driver for now: " + e.getMessage());
      return;
    }
    Duration grace = managerContext.settings().grace();
    long suspension = ++suspensions;
    turnedDown.clear();
    reason =
        "its driver "
            + driverName
            + " has stopped; calls wait up to "
            + grace.toMillis()
            + " ms for another";
    events.add(DeviceEvent.Kind.SUSPENDED, name(), reason);
    managerContext.laterLocked(
        grace,
        () -> {
          if (attachment == open && open.driver() == null && suspensions == suspension) {
            release(
                "driver "
                    + driverName
                    + " of "
                    + name()
                    + " stopped, and none took over within "
                    + grace.toMillis()
                    + " ms ("
                    + Settings.GRACE_MILLIS
                    + ")");
            requestScan.run();
          }
        });
  }

  /** Lets go of the device; while a thread is stuck in the driver, keeps trying. */
  void release(String cause) {
    try {
      releaseNow(cause);
    } catch (RdmaException | OutOfMemoryError stuck) {
      if (releaseDue == null) {
        Threads.warn(LOG, "cannot let go of " + name() + " yet: " + stuck.getMessage(), null);
      }
      releaseDue = cause;
      managerContext.laterLocked(
          RETRY, () -> Optional.ofNullable(releaseDue).ifPresent(this::release));
    }
  }

  /** Lets go of the device, or throws if a thread is stuck in the driver. */
  void releaseNow(String cause) {
    Attachment open = attachment;
    if (open != null) {
      open.release(cause);
      reason = cause;
      attachment = null;
      info = discovered;
      events.add(DeviceEvent.Kind.UNBOUND, name(), cause);
    }
    releaseDue = null;
  }

  private void readEvents(Attachment open) {
    if (attachment != open || open.driver() == null) {
      return;
    }
    Runnable again = () -> readEvents(open);
    DriverEvents sink = new DriverEvents(open);
    if (open.ask(
            "reading the events of " + name(),
            session -> {
              session.drainEvents(sink, () -> managerContext.laterLocked(Duration.ZERO, again));
              return true;
            })
        .isEmpty()) {
      managerContext.laterLocked(managerContext.settings().rescanInterval(), again);
    }
  }

  /** Called inside the driver, so it only queues work. */
  private final class DriverEvents implements EventSink {
    private final Attachment source;

    DriverEvents(Attachment source) {
      this.source = source;
    }

    @Override
    public void portChanged(int port) {
      managerContext.laterLocked(
          Duration.ZERO,
          () -> {
            markAddressesStale();
            requestScan.run();
          });
    }

    @Override
    public void queuePairFailed(int queuePairNumber, String cause) {
      source.binding.failQueuePairSoon(queuePairNumber, cause);
    }

    @Override
    public void deviceFailed(String cause) {
      managerContext.laterLocked(
          Duration.ZERO,
          () -> {
            if (attachment == source) {
              release(name() + " failed: " + cause);
              requestScan.run();
            }
          });
    }
  }
}
