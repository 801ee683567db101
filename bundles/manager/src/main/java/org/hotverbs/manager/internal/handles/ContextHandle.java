package org.hotverbs.manager.internal.handles;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.DeviceMemory;
import org.hotverbs.rdma.MemoryPool;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.hotverbs.rdma.cm.ConnectionManager;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Obstacle;
import org.hotverbs.rdma.urma.UrmaContext;
import org.hotverbs.spi.Buffers;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/**
 * The application's context: it checks arguments against the device's limits, and owns the rest.
 */
final class ContextHandle implements RdmaContext {
  final Binding binding;
  final boolean nonBlocking;
  final boolean overcommit;

  final RecentPosters recentPosters = new RecentPosters();
  private final Owner owner;
  private final int number;
  final long handle;
  private final int port;
  // By order of creation, in which parents come before those that depend on them.
  private final Set<Child> children = Collections.synchronizedSet(new LinkedHashSet<>());
  private volatile boolean closed;
  private volatile boolean released;

  ContextHandle(
      Binding binding, Owner owner, int number, int port, ContextOptions options, long handle) {
    this.nonBlocking = options.nonBlocking();
    this.overcommit = options.overcommit();
    this.port = port;
    this.binding = binding;
    this.owner = owner;
    this.number = number;
    this.handle = handle;
  }

  /** Returns words to add to a failure, if the port is down or has no routable address. */
  String portTrouble() {
    DeviceInfo info = binding.supervisor.info();
    return info.port(port)
        .flatMap(own -> Obstacle.of(info, own))
        .map(obstacle -> ". Here, " + obstacle)
        .orElse("");
  }

  @Override
  public RdmaDevice device() {
    return new DeviceHandle(binding, owner);
  }

  @Override
  public CompletionQueue createCompletionQueue(int capacity) {
    checkLimit("capacity", capacity, 1, binding.capabilities().maxCompletions());
    return create(
        session ->
            new CompletionQueueHandle(
                this, session.createCompletionQueue(handle, capacity), capacity));
  }

  @Override
  public SharedReceiveQueue createSharedReceiveQueue(
      CompletionQueue completions, int depth, int maxSegments) {
    binding.require(Feature.SHARED_RECEIVE);
    checkLimit("depth", depth, 1, binding.capabilities().maxQueueDepth());
    checkLimit("maxSegments", maxSegments, 1, binding.capabilities().maxSegments());
    return create(
        session -> {
          CompletionQueueHandle queue =
              own(completions, CompletionQueueHandle.class, "completion queue");
          queue.requireRoom(depth);
          return new SharedQueueHandle(
              this,
              whileNotPolled(
                  List.of(queue),
                  () -> session.createSharedReceiveQueue(handle, queue.handle, depth, maxSegments)),
              queue,
              depth,
              maxSegments);
        });
  }

  @Override
  public QueuePair createQueuePair(QueuePairOptions options) {
    return createQueuePair(options, false);
  }

  QueuePair createQueuePair(QueuePairOptions options, boolean connectionless) {
    Capabilities limits = binding.capabilities();
    checkLimit("sendDepth", options.sendDepth(), 1, limits.maxQueueDepth());
    checkLimit("receiveDepth", options.receiveDepth(), 1, limits.maxQueueDepth());
    checkLimit("maxSegments", options.maxSegments(), 1, limits.maxSegments());
    checkLimit("inlineBytes", options.inlineBytes(), 0, limits.maxInlineBytes());
    return create(
        session -> {
          SharedQueueHandle shared =
              options
                  .sharedReceiveQueue()
                  .map(queue -> own(queue, SharedQueueHandle.class, "shared receive queue"))
                  .orElse(null);
          CompletionQueueHandle sends =
              own(options.sendCompletions(), CompletionQueueHandle.class, "completion queue");
          CompletionQueueHandle receives =
              shared != null
                  ? shared.completions()
                  : own(
                      options.receiveCompletions(),
                      CompletionQueueHandle.class,
                      "completion queue");
          int receiveEntries = shared != null ? 0 : options.receiveDepth();
          sends.requireRoom(options.sendDepth() + (sends == receives ? receiveEntries : 0));
          receives.requireRoom(receiveEntries);
          QueuePairSpec spec =
              new QueuePairSpec(
                  sends.handle,
                  receives.handle,
                  shared == null ? OptionalLong.empty() : OptionalLong.of(shared.handle),
                  options.sendDepth(),
                  options.receiveDepth(),
                  options.maxSegments(),
                  options.inlineBytes());
          long queuePair =
              whileNotPolled(
                  List.of(sends, receives),
                  () ->
                      connectionless
                          ? session.urma().createMessageQueuePair(handle, spec)
                          : session.createQueuePair(handle, spec));
          return new QueuePairHandle(
              this,
              queuePair,
              session.queuePairNumber(queuePair),
              options,
              sends,
              receives,
              shared,
              connectionless);
        });
  }

  @Override
  public MemoryRegion allocate(int length, Access... access) {
    return register(Buffers.allocatePages(length), access);
  }

  @Override
  public RegionHandle register(ByteBuffer buffer, Access... access) {
    Set<Access> rights = Set.copyOf(Arrays.asList(access));
    ByteBuffer memory = Buffers.registrable(buffer, rights);
    return create(
        session ->
            new RegionHandle(
                this,
                session.register(handle, memory.duplicate(), rights),
                memory.capacity(),
                memory));
  }

  @Override
  public MemoryRegion registerUnsafe(long address, long length, Access... access) {
    checkRange(address, length);
    Set<Access> rights = Set.copyOf(Arrays.asList(access));
    return create(
        session ->
            new RegionHandle(
                this, session.register(handle, address, length, rights), length, null));
  }

  @Override
  public DeviceMemory allocateOnDevice(long length, Access... access) {
    binding.require(Feature.DEVICE_MEMORY);
    if (length < 1) {
      throw new IllegalArgumentException("the length must be at least 1: length=" + length);
    }
    Set<Access> rights = Set.copyOf(Arrays.asList(access));
    return create(
        session ->
            new DeviceMemoryHandle(this, session.allocateOnDevice(handle, length, rights), length));
  }

  @Override
  public MemoryPool createPool(int sliceLength, int slices, Access... access) {
    return new PoolHandle(
        register(Buffers.allocatePages(PoolHandle.bytesFor(sliceLength, slices)), access),
        sliceLength,
        slices);
  }

  @Override
  public RemoteRegion importRegion(RegionDescriptor descriptor) {
    long length = descriptor.length();
    return create(
        session -> new ImportHandle(this, session.importRegion(handle, descriptor), length));
  }

  @Override
  public void restoreSnapshot() {
    binding.require(Feature.PROCESS_RESTORE);
    binding.guard.control(
        session -> {
          requireOpen();
          session.processRestored(handle);
          return this;
        });
  }

  @Override
  public ConnectionManager connectionManager() {
    binding.require(Feature.RDMA_CM);
    return new ConnectionManagerHandle(this);
  }

  @Override
  public UrmaContext urma() {
    binding.require(Feature.URMA);
    return new UrmaHandle(this);
  }

  @Override
  public void close() {
    if (released) {
      return;
    }
    binding.guard.controlEvenIfLost(
        session -> {
          if (released) {
            return;
          }
          closed = true;
          closeChildren();
          if (session != null) {
            binding.releasing("closing a context", () -> session.closeContext(handle));
          }
          released = true;
          forget();
        });
  }

  /** Closes all that can be. If one cannot, it throws, and the context stays to keep that alive. */
  private void closeChildren() {
    List<Child> all = new ArrayList<>(children);
    Collections.reverse(all);
    // Queue pairs first, so that no request outlives its memory.
    all.sort(Comparator.comparing(child -> !(child instanceof QueuePairHandle)));
    RuntimeException failure = null;
    for (Child child : all) {
      try {
        child.close();
      } catch (RuntimeException e) {
        failure = failure == null ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  /** Stops a failed queue, which needs the control lock: on a worker, if callers must not wait. */
  void stopQueue(Runnable stop) {
    if (nonBlocking) {
      binding.stopSoon(stop);
    } else {
      stop.run();
    }
  }

  int number() {
    return number;
  }

  <T extends Child> Stream<T> children(Class<T> type) {
    return new ArrayList<>(children).stream().filter(type::isInstance).map(type::cast);
  }

  void remove(Child child) {
    children.remove(child);
  }

  void lose(String cause) {
    children(Child.class).forEach(child -> child.lose(cause));
  }

  /** Leaves the context to the garbage collector, should the application never close it. */
  void forget() {
    binding.contexts.remove(this);
    owner.forget(this);
  }

  Stream<Resource> resources() {
    return Stream.concat(
        Stream.of(resource(Resource.Type.CONTEXT, null, null, null)),
        children(Child.class).map(Child::describe));
  }

  Resource resource(
      Resource.Type type,
      @Nullable QueuePair queuePair,
      @Nullable Long size,
      @Nullable Integer outstanding) {
    return new Resource(
        binding.supervisor.info().name(),
        owner.name(),
        number,
        type,
        queuePair == null ? null : queuePair.number(),
        queuePair == null ? null : queuePair.state(),
        size,
        outstanding);
  }

  <T extends Child> T create(Function<Session, T> factory) {
    return binding.guard.control(
        session -> {
          requireOpen();
          T child = factory.apply(session);
          children.add(child);
          return child;
        });
  }

  /** Creates something that a driver may link into its completion queues. */
  private static long whileNotPolled(List<CompletionQueueHandle> queues, LongSupplier create) {
    long[] created = new long[1];
    SessionGuard.inside(
        queues.stream().map(queue -> queue.gate).distinct().toList(),
        () -> created[0] = create.getAsLong());
    return created[0];
  }

  private void requireOpen() {
    if (closed) {
      throw Child.closed("context");
    }
  }

  <T extends Child> T own(Object given, Class<T> type, String what) {
    if (!type.isInstance(given) || type.cast(given).context != this) {
      throw new IllegalArgumentException("the " + what + " belongs to another context");
    }
    T child = type.cast(given);
    child.requireOpen(what);
    return child;
  }

  void checkReadDepth(ConnectOptions options) {
    int maxReadDepth = binding.capabilities().maxReadDepth();
    if (options.readDepth().orElse(0) > maxReadDepth) {
      throw new IllegalArgumentException(
          "the device allows readDepth up to "
              + maxReadDepth
              + ": readDepth="
              + options.readDepth().orElse(0));
    }
  }

  static void checkRange(long address, long length) {
    if (address <= 0 || length <= 0 || address + length < 0) {
      throw new IllegalArgumentException(
          "not a range of memory: address=0x" + Long.toHexString(address) + " length=" + length);
    }
  }

  private void checkLimit(String name, int value, int min, int max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          binding.supervisor.info().name()
              + " allows "
              + name
              + " from "
              + min
              + " to "
              + max
              + ": "
              + name
              + "="
              + value);
    }
  }
}
