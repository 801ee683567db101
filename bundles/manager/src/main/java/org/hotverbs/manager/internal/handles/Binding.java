package org.hotverbs.manager.internal.handles;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Mailbox;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.urma.UrmaOptions;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Threads;

/** A device from the moment a driver takes it until it is lost, with all that was opened on it. */
public final class Binding {
  private static final System.Logger LOG = System.getLogger(Binding.class.getName());
  private static final int DEFAULT_PARTITION = 0x7fff;

  /** What handles need from the life cycle. Any thread may call it. */
  public interface Supervisor {
    DeviceInfo info();

    String driverName();

    Map<String, Long> counters(int port);

    void queueFailed(String detail);
  }

  final SessionGuard guard = new SessionGuard();
  final Supervisor supervisor;
  final Workers workers;
  // Changed under the control lock; concurrent so that listing needs no lock.
  final Set<ContextHandle> contexts = ConcurrentHashMap.newKeySet();
  final Map<Integer, QueuePairHandle> queuePairs = new ConcurrentHashMap<>();
  final Connections connections = new Connections(this);

  private final Mailbox stops;
  private volatile Capabilities capabilities;
  private volatile boolean allowsLeaders = true;
  private int contextsOpened;

  public Binding(
      Supervisor supervisor, Workers workers, Session session, Capabilities capabilities) {
    this.supervisor = supervisor;
    this.workers = workers;
    this.stops = new Mailbox(workers);
    this.capabilities = capabilities;
    guard.openGates(session);
  }

  public SessionGuard guard() {
    return guard;
  }

  public Capabilities capabilities() {
    return capabilities;
  }

  public void setCapabilities(Capabilities ofNewDriver) {
    capabilities = ofNewDriver;
  }

  public DeviceInfo info() {
    return supervisor.info();
  }

  public String driverName() {
    return supervisor.driverName();
  }

  /** Returns something that keeps all registered memory alive. */
  public Object everythingOpen() {
    return contexts.stream().flatMap(context -> context.children(Child.class)).toList();
  }

  public boolean isInUse() {
    return !contexts.isEmpty();
  }

  public List<Resource> resources() {
    return contexts.stream()
        .sorted(Comparator.comparingInt(ContextHandle::number))
        .flatMap(ContextHandle::resources)
        .toList();
  }

  /**
   * Takes all threads off the driver's descriptors, as must happen before the gates close. They
   * park instead until {@link #wakeAll}. Returns false at the deadline.
   */
  public boolean dismissLeaders(Deadline deadline) {
    allowsLeaders = false;
    return completionQueues().allMatch(queue -> queue.dismissLeader(deadline));
  }

  boolean allowsLeaders() {
    return allowsLeaders;
  }

  /** Wakes all who wait, so that they carry on with whatever driver there is now. */
  public void wakeAll() {
    allowsLeaders = true;
    guard.wakeCallers();
    completionQueues().forEach(CompletionQueueHandle::wake);
  }

  public void failQueuePairSoon(int number, String cause) {
    QueuePairHandle queuePair = queuePairs.get(number);
    if (queuePair != null) {
      stopSoon(queuePair.failureOfThisConnection(cause));
    }
  }

  /** Stops a failed queue on a worker, for a thread that must not wait for the control lock. */
  void stopSoon(Runnable stop) {
    stops.post(
        () -> {
          while (true) {
            try {
              stop.run();
              return;
            } catch (OutOfMemoryError e) {
              Threads.pauseBeforeRetry(); // Nobody else would flush the queue.
            }
          }
        });
  }

  /** Stops all queue pairs, and saves what they did finish. The gates are closed and empty. */
  public void salvage(Session session) {
    queuePairs
        .values()
        .forEach(
            queuePair -> releasing("stopping a queue pair", () -> session.halt(queuePair.handle)));
    completionQueues()
        .forEach(
            queue ->
                releasing(
                    "draining a completion queue",
                    () -> SessionGuard.inside(List.of(queue.gate), () -> queue.drain(session))));
  }

  /**
   * Flushes every queue and lets go of all handles. The caller holds the control lock, and the
   * device has been released, so that the memory is the application's again.
   */
  public void lose(String cause) {
    for (ContextHandle context : contexts) {
      context.lose(cause);
    }
    guard.lose(cause);
    wakeAll();
    contexts.forEach(ContextHandle::forget);
    queuePairs.clear();
  }

  RdmaContext open(Owner owner, ContextOptions options) {
    return guard.control(
        session -> {
          Source source = Source.choose(supervisor.info(), options);
          ContextHandle context =
              new ContextHandle(
                  this,
                  owner,
                  ++contextsOpened,
                  source.port(),
                  options,
                  openContext(session, source, options));
          contexts.add(context);
          owner.adopt(context);
          return context;
        });
  }

  private long openContext(Session session, Source source, ContextOptions options) {
    UrmaOptions urma = options.urma().orElse(null);
    OptionalInt partitionKey = options.partitionKey();
    if (urma == null) {
      return partitionKey.isPresent()
          ? session.openContext(source.port(), source.gid(), partitionKey.getAsInt())
          : session.openContext(source.port(), source.gid());
    }
    require(Feature.URMA);
    if ((partitionKey.orElse(DEFAULT_PARTITION) & DEFAULT_PARTITION) != DEFAULT_PARTITION) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "URMA has no partitions; leave the key unset: partitionKey=0x"
              + Integer.toHexString(partitionKey.getAsInt()));
    }
    if (urma.sharedSegment() != null) {
      require(Feature.NON_PINNED);
    }
    return session.urma().openContext(source.gid(), urma);
  }

  void require(Feature feature) {
    if (!capabilities.has(feature)) {
      throw unsupported(feature);
    }
  }

  RdmaException unsupported(Feature feature) {
    return new RdmaException(
        RdmaException.Kind.UNSUPPORTED,
        supervisor.info().name()
            + " with driver "
            + supervisor.driverName()
            + " cannot do "
            + feature
            + "; check capabilities() first");
  }

  /**
   * Makes a call that releases something. A failure cannot be helped, and must not stop the rest.
   */
  void releasing(String what, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | Error e) {
      Threads.warn(LOG, supervisor.info().name() + ": " + what + " failed", e);
    }
  }

  private Stream<CompletionQueueHandle> completionQueues() {
    return contexts.stream().flatMap(context -> context.children(CompletionQueueHandle.class));
  }
}
