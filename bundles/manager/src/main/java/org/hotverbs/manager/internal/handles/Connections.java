package org.hotverbs.manager.internal.handles;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.ConnectionSink;

/**
 * A device's listeners and connections, to which it delivers the driver's events under the control
 * lock.
 */
final class Connections implements ConnectionSink {
  private final Binding binding;
  private final Map<Long, IdHandle> ids = new ConcurrentHashMap<>();
  private final AtomicBoolean due = new AtomicBoolean();
  private final Runnable wakeup = this::drainSoon;

  Connections(Binding binding) {
    this.binding = binding;
  }

  void add(IdHandle id) {
    ids.put(id.handle, id);
  }

  void remove(IdHandle id) {
    ids.remove(id.handle, id);
  }

  void drainSoon() {
    if (!ids.isEmpty() && due.compareAndSet(false, true)) {
      try {
        binding.workers.run(this::drain);
      } catch (OutOfMemoryError e) {
        due.set(false);
        throw e;
      }
    }
  }

  private void drain() {
    try {
      binding.guard.controlEvenIfLost(
          session -> {
            due.set(false);
            if (session != null) {
              session.connections().drainEvents(this, wakeup);
            }
          });
    } catch (OutOfMemoryError e) {
      due.set(false);
      binding.workers.retryLater(wakeup);
    } catch (RuntimeException | LinkageError e) {
      due.set(false);
      // Nothing would wake those who wait.
      String cause = Workers.failure("reading RDMA CM's events", e).getMessage();
      binding.guard.controlEvenIfLost(
          session ->
              List.copyOf(ids.values()).forEach(id -> id.end(RdmaException.Kind.FAILED, cause)));
    }
  }

  @Override
  public void requested(long listener, long id, byte[] privateData) {
    if (ids.get(listener) instanceof ListenerHandle known) {
      known.requested(id, privateData);
    } else {
      binding.guard.control(
          session -> {
            session.connections().destroy(id);
            return this;
          });
    }
  }

  @Override
  public void resolved(long id) {
    tell(id, ConnectionHandle::resolved);
  }

  @Override
  public void accepted(long id, byte[] privateData) {
    tell(id, connection -> connection.accepted(privateData));
  }

  @Override
  public void established(long id) {
    tell(id, ConnectionHandle::established);
  }

  @Override
  public void rejected(long id, byte[] privateData) {
    tell(id, connection -> connection.rejected(privateData));
  }

  @Override
  public void disconnected(long id) {
    tell(id, ConnectionHandle::disconnected);
  }

  @Override
  public void ended(long id, RdmaException.Kind kind, String cause) {
    IdHandle known = ids.get(id);
    if (known != null) {
      known.end(kind, cause);
    }
  }

  private void tell(long id, Consumer<ConnectionHandle> event) {
    if (ids.get(id) instanceof ConnectionHandle connection) {
      try {
        event.accept(connection);
      } catch (RdmaException e) {
        connection.end(e.kind(), e.getMessage());
      }
    }
  }
}
