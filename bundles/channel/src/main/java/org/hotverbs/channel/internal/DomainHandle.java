package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.hotverbs.channel.ArrivalQueue;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.internal.api.CallbackThreads;
import org.hotverbs.channel.internal.link.Span;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Readiness;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.memory.MemoryHandle;
import org.hotverbs.channel.internal.receive.ArrivalQueueHandle;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.session.DomainServices;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Subscription;
import org.hotverbs.spi.Buffers;
import org.hotverbs.spi.DirectMemory;
import org.hotverbs.spi.JmxRegistration;
import org.jspecify.annotations.Nullable;

/** A domain: it puts the engine together, and owns the endpoints and arrival queues. */
public final class DomainHandle implements Domain {
  private static final long MIN_BUDGET_BYTES = 1 << 20;

  /** How long a close waits for a driver to let go of its device. */
  private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(10);

  private static final Duration JMX_INTERVAL = Duration.ofSeconds(2);
  private static final int STATUSES_AT_ONCE = 64;

  final DomainServices services;
  final Readiness readiness;
  final CallbackThreads callbacks;

  private final DomainLoop loop;
  private final Set<EndpointHandle> endpoints = new LinkedHashSet<>();
  private final Set<ArrivalQueueHandle> queues = new LinkedHashSet<>();
  private final List<Subscription> subscriptions = new CopyOnWriteArrayList<>();
  private final long budgetBytes;
  private boolean closed;

  private DomainHandle(Rdma rdma, long budgetBytes) {
    this.budgetBytes = budgetBytes;
    loop = new DomainLoop();
    try {
      services = new DomainServices(rdma, loop, budgetBytes);
    } catch (RuntimeException e) {
      loop.run(loop.control::close);
      throw e;
    }
    readiness = new Readiness(loop);
    callbacks = new CallbackThreads(loop);
  }

  /** Large messages lie in direct memory, and small ones on the heap. */
  public static long defaultBudget() {
    return Math.max(
        MIN_BUDGET_BYTES, Math.min(DirectMemory.limit(), Runtime.getRuntime().maxMemory()) / 2);
  }

  public static DomainHandle open(Rdma rdma, long budgetBytes) {
    Objects.requireNonNull(rdma, "rdma");
    if (budgetBytes < MIN_BUDGET_BYTES) {
      throw new IllegalArgumentException(
          "the budget must be at least " + MIN_BUDGET_BYTES + ": budgetBytes=" + budgetBytes);
    }
    DomainHandle domain = new DomainHandle(rdma, budgetBytes);
    try {
      domain.loop.run(domain.services::start);
      domain.subscriptions.add(
          rdma.whenClosed(() -> domain.close("its bundle was stopped, or its Rdma closed")));
      domain.subscriptions.add(rdma.subscribe(domain::deviceChanged));
      domain.lookForJmx(OpenDomains.add(domain));
    } catch (RuntimeException e) {
      domain.close();
      throw e;
    }
    return domain;
  }

  /** Opens a domain with one endpoint, which closes it. */
  public static Endpoint openSoleEndpoint(Rdma rdma, ChannelOptions options) {
    Objects.requireNonNull(options, "options");
    DomainHandle domain = open(rdma, defaultBudget());
    return domain.adopt(domain.endpoints, new EndpointHandle(domain, options, true));
  }

  @Override
  public Endpoint createEndpoint(ChannelOptions options) {
    return adopt(endpoints, new EndpointHandle(this, options, false));
  }

  @Override
  public ArrivalQueue createArrivalQueue(int capacity) {
    return adopt(queues, new ArrivalQueueHandle(loop, capacity, queues::remove));
  }

  @Override
  public Memory allocate(int length) {
    return register(Buffers.allocatePages(length));
  }

  @Override
  public Memory register(ByteBuffer buffer) {
    if (!buffer.isDirect() || buffer.isReadOnly() || !buffer.hasRemaining()) {
      throw new IllegalArgumentException(
          "give a writable direct buffer with bytes remaining, or use allocate(): buffer="
              + buffer);
    }
    return new MemoryHandle(loop, Span.of(services.rdma, buffer));
  }

  @Override
  public Memory registerUnsafe(long address, int length) {
    return new MemoryHandle(loop, Span.at(services.rdma, address, length));
  }

  @Override
  public int progress() {
    return readiness.progress();
  }

  @Override
  public int progress(Duration timeout) throws InterruptedException {
    return readiness.progress(timeout);
  }

  @Override
  public void wakeup() {
    readiness.wakeup();
  }

  @Override
  public void whenReady(Runnable task) {
    readiness.whenReady(Objects.requireNonNull(task, "task"));
  }

  @Override
  public void close() {
    close(null);
  }

  /** Returns how many bytes of the budget each channel would have, with one more of them. */
  public long nextShareOfBudget() {
    return budgetBytes
        / (1 + loop.call(() -> endpoints.stream().flatMap(EndpointHandle::connections).count()));
  }

  void forget(EndpointHandle endpoint) {
    endpoints.remove(endpoint);
  }

  /** Takes the lock for a few channels at a time, so that a long list holds up no traffic. */
  List<ChannelStatus> channels() {
    List<Connection> all =
        loop.call(() -> endpoints.stream().flatMap(EndpointHandle::connections).toList());
    List<ChannelStatus> statuses = new ArrayList<>();
    for (int at = 0; at < all.size(); at += STATUSES_AT_ONCE) {
      List<Connection> some = all.subList(at, Math.min(all.size(), at + STATUSES_AT_ONCE));
      loop.call(
              () ->
                  some.stream()
                      .filter(it -> it.isLive() && !it.isAuxiliary())
                      .map(Connection::status)
                      .toList())
          .forEach(status -> statuses.add(status.get()));
    }
    return statuses;
  }

  private void lookForJmx(JmxRegistration bean) {
    Runnable look =
        () -> {
          if (!bean.registerIfWatched()) {
            lookForJmx(bean);
          }
        };
    loop.run(
        () -> {
          if (!closed) {
            new Task(loop, () -> loop.afterUnlock(look)).scheduleAfter(JMX_INTERVAL.toNanos());
          }
        });
  }

  private void close(@Nullable String abortReason) {
    loop.run(
        () -> {
          closed = true;
          List.copyOf(endpoints).forEach(endpoint -> endpoint.closeOwn(abortReason));
          List.copyOf(queues).forEach(ArrivalQueueHandle::close);
          loop.runTasks();
          services.close(Deadlines.after(RELEASE_TIMEOUT));
          readiness.close();
          callbacks.close();
        });
    OpenDomains.remove(this);
    subscriptions.forEach(Subscription::close);
  }

  private void deviceChanged(DeviceEvent event) {
    if (event.kind() != DeviceEvent.Kind.QUEUE_FAILED) {
      loop.run(services::devicesChanged);
    }
  }

  private <T> T adopt(Set<T> owned, T child) {
    loop.run(
        () -> {
          if (closed) {
            throw new RdmaException(RdmaException.Kind.CLOSED, "the domain was closed");
          }
          owned.add(child);
        });
    return child;
  }
}
