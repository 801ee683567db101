package org.hotverbs.manager.internal.handles;

import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** Something that a context owns. */
abstract class Child implements AutoCloseable {
  final ContextHandle context;
  final SessionGuard guard;

  /** The driver's name for it, the same under every driver that takes over. */
  final long handle;

  // Calls are refused from the start of a close, but every closer waits for its end.
  private volatile boolean closed;
  private volatile boolean released;

  Child(ContextHandle context, long handle) {
    this.context = context;
    this.guard = context.binding.guard;
    this.handle = handle;
  }

  /**
   * Releases it, under the control lock; again only if it threw. The session is null if the device
   * is lost.
   */
  abstract void release(@Nullable Session session);

  abstract Resource describe();

  /** Flushes it, under the control lock, after the device has been released. */
  void lose(String cause) {}

  @Override
  public final void close() {
    if (!released) {
      guard.controlEvenIfLost(
          session -> {
            if (!released) {
              closed = true;
              release(session);
              released = true;
              context.remove(this);
            }
          });
    }
  }

  final boolean isClosed() {
    return closed;
  }

  final void requireOpen(String what) {
    if (closed) {
      throw closed(what);
    }
  }

  static RdmaException closed(String what) {
    return new RdmaException(RdmaException.Kind.CLOSED, "the " + what + " is closed");
  }
}
