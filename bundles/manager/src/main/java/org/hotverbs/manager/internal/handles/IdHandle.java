package org.hotverbs.manager.internal.handles;

import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Signal;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/**
 * What listeners and connections share: an id of the driver's, an end with a cause, and waiting
 * outside every lock.
 */
abstract class IdHandle extends Child {
  /** Why it ended. */
  record End(RdmaException.Kind kind, String cause) {}

  final Signal changed = new Signal();
  private volatile @Nullable End end;

  IdHandle(ContextHandle context, long handle) {
    super(context, handle);
    context.binding.connections.add(this);
  }

  final @Nullable End end() {
    return end;
  }

  /** Closes it for a cause, unless it has one already. The caller holds the control lock. */
  final void end(RdmaException.Kind kind, String cause) {
    if (end == null) {
      end = new End(kind, cause);
      close();
    }
  }

  /** Releases what depends on the id, before the id itself. */
  abstract void releaseDependents(End why);

  @Override
  final void release(@Nullable Session session) {
    End why =
        Objects.requireNonNullElse(
            end, new End(RdmaException.Kind.CLOSED, "it was closed at this end"));
    end = why;
    context.binding.connections.remove(this);
    try {
      releaseDependents(why);
    } finally {
      changed.raise();
    }
    if (session != null) {
      context.binding.releasing(
          "destroying an RDMA CM id", () -> session.connections().destroy(handle));
    }
  }

  @Override
  final void lose(String cause) {
    if (end == null) {
      end = new End(RdmaException.Kind.DEVICE_LOST, cause);
    }
    context.binding.connections.remove(this);
    changed.raise();
  }

  /**
   * Waits until the condition holds or the id has ended. Returns false if the time ran out first.
   */
  final boolean await(BooleanSupplier condition, Deadline deadline) throws InterruptedException {
    while (!Thread.interrupted()) {
      long seen = changed.count();
      if (condition.getAsBoolean() || end != null) {
        return true;
      }
      long left = deadline.remainingNanos();
      if (left <= 0) {
        return false;
      }
      changed.await(seen, left);
    }
    throw new InterruptedException();
  }
}
