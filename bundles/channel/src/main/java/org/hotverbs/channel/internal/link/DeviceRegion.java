package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.hotverbs.channel.internal.protocol.Region;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Local memory, with its registration on each port that has needed it. No peer has a right to it.
 * Used under the lock.
 */
public final class DeviceRegion implements Region {
  private final Span span;

  private final List<Registration> registrations = new ArrayList<>(1);
  private @Nullable ByteBuffer view;
  private volatile boolean closed;

  public DeviceRegion(Span span) {
    this.span = span;
  }

  @Override
  public ByteBuffer bytes() {
    return span.requireBuffer();
  }

  @Override
  public ByteBuffer view(int offset, int length) {
    requireOpen();
    if (view == null) {
      view = Objects.requireNonNull(span.bytes()).duplicate();
    }
    return view.limit(offset + length).position(offset);
  }

  @Override
  public int length() {
    return span.length();
  }

  @Override
  public boolean isOpen() {
    return !closed;
  }

  public void requireOpen() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the memory was closed");
    }
  }

  /**
   * Returns the registration on the link's port. Otherwise it starts one, returns null, and tells
   * the link when to ask again.
   */
  @Nullable MemoryRegion on(QueuePairLink link) {
    requireOpen();
    Registration registration = find(link.port);
    if (registration == null) {
      if (link.port.isClosed()) {
        return null;
      }
      registration = new Registration(link.port);
      registration.start();
      registrations.removeIf(old -> old.port.isClosed());
      registrations.add(registration);
    }
    if (registration.refusal != null) {
      registrations.remove(registration);
      throw registration.refusal;
    } else if (registration.region == null) {
      registration.waiting.add(link);
    }
    return registration.region;
  }

  /** Deregisters the memory everywhere, and then runs a task. */
  public void close(Runnable then) {
    closed = true;

    int[] left = {registrations.size()};
    if (registrations.isEmpty()) {
      then.run();
    }
    for (Registration registration : registrations) {
      registration.port.worker.release(
          registration::deregister,
          () -> {
            if (--left[0] == 0) {
              then.run();
            }
          });
    }
    registrations.clear();
  }

  private @Nullable Registration find(PortContext port) {
    for (int i = 0; i < registrations.size(); i++) {
      if (registrations.get(i).port == port) {
        return registrations.get(i);
      }
    }
    return null;
  }

  private final class Registration {
    final PortContext port;
    final Set<QueuePairLink> waiting = new LinkedHashSet<>(2);
    @Nullable MemoryRegion region;
    @Nullable RdmaException refusal;

    // Written by the worker, before it takes the lock to hand the region in.

    private @Nullable MemoryRegion made;

    Registration(PortContext port) {
      this.port = port;
    }

    void start() {
      port.worker.submitWithMemory(
          "cannot register memory with " + port.address.device(),
          this::register,
          this::register,
          registered -> {
            region = registered;
            wakeLinks();
          },
          failure -> {
            // The loss of the device is the channel's business, not the caller's.
            refusal = port.noteIfLost(failure) ? null : failure;
            wakeLinks();
          });
    }

    private MemoryRegion register() {
      if (closed) {
        throw new RdmaException(RdmaException.Kind.CLOSED, "the memory was closed");
      }
      RdmaContext context = port.queues.context;

      ByteBuffer buffer = span.buffer();
      MemoryRegion registered =
          buffer != null
              ? context.register(buffer)
              : context.registerUnsafe(span.address(), span.length());
      made = registered;

      return registered;
    }

    private void deregister() {
      if (made != null) {
        made.close();
      }
    }

    private void wakeLinks() {
      waiting.forEach(QueuePairLink::changed);
      waiting.clear();
    }
  }
}
