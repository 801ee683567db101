package org.hotverbs.channel.internal.api;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Window;
import org.hotverbs.channel.internal.link.RegistrationCache;
import org.hotverbs.channel.internal.link.Span;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.memory.MemoryHandle;
import org.hotverbs.channel.internal.protocol.OpenWindows;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** Memory that one channel's peer may read, from its registration until nobody can read it. */
final class WindowHandle implements Window, OpenWindows.Opener, MemoryHandle.Dependent {
  private enum State {
    NEW,
    OPEN,
    /** Waits until the device has sent the answers that it has begun. */
    WITHDRAWING,
    DEREGISTERING,
    CLOSED
  }

  /** A peer that has not taken its answers by then loses its queue pair, which ends them. */
  private static final long ANSWER_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final ChannelHandle channel;
  private final Connection connection;
  private final DomainLoop loop;
  private final @Nullable MemoryHandle memory;

  private final RegistrationCache.Exposure exposure;
  private final List<Promise<Void>> closers = new ArrayList<>(0);
  private @Nullable Task patience;
  private State state = State.NEW;
  private volatile int key;

  /** Needs the lock, as all but the public calls do. */
  WindowHandle(ChannelHandle channel, Span span, @Nullable MemoryHandle memory) {
    this.channel = channel;
    this.memory = memory;

    connection = channel.connection;
    loop = channel.loop;

    exposure = connection.endpoint.services().registrations.expose(span);
    if (memory != null) {
      memory.add(this);
    }
  }

  /**
   * Opens the window if its memory is ready for the current link, and returns whether it is open.
   *
   * @throws RdmaException if it cannot be opened, in which case it is closed
   */
  boolean tryOpen() {
    if (state == State.OPEN) {
      return true;
    }
    try {
      channel.requireLive();
      OpenWindows windows = connection.protocol.windows;
      if (state != State.NEW) {
        throw new RdmaException(RdmaException.Kind.CLOSED, "the memory was closed");
      } else if (windows.count() >= OpenWindows.MAX_OPEN) {
        throw new RdmaException(
            RdmaException.Kind.EXHAUSTED,
            "the channel has " + OpenWindows.MAX_OPEN + " windows open; close some");
      }
      if (!connection.protocol.register(exposure.region())) {
        return false;
      }
      key = windows.open(exposure.region(), this);
    } catch (RdmaException e) {
      startClosing();
      throw e;
    }
    state = State.OPEN;
    connection.changed();
    return true;
  }

  @Override
  public int key() {
    return key;
  }

  /** Waits without a limit of its own, as the caller may change or free the memory next. */
  @Override
  public void close() {
    loop.run(
        () -> {
          startClosing();
          channel.waiters.awaitUninterruptibly(() -> state == State.CLOSED, Deadlines.never());
        });
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    Promise<Void> promise = Promise.committed(channel.completions);
    loop.run(
        () -> {
          startClosing();
          if (state == State.CLOSED) {
            promise.settle(null, null);
          } else {
            closers.add(promise);
          }
        });
    return promise;
  }

  @Override
  public void startClosing() {
    if (state == State.NEW) {
      released();
    } else if (state == State.OPEN) {
      state = State.WITHDRAWING;

      connection.protocol.windows.close(key);
      connection.changed();
    }
    if (state == State.WITHDRAWING && patience == null) {
      patience = new Task(loop, () -> connection.loseLink("the peer did not let go of a window"));
      patience.scheduleAfter(ANSWER_NANOS);
    }
  }

  @Override
  public void released() {
    state = State.DEREGISTERING;
    if (patience != null) {
      patience.cancel();
    }

    exposure.release(this::closed);
  }

  @Override
  public void refused(RdmaException cause) {

    loop.log(
        Level.WARNING,
        "window " + key + " cannot be read on " + channel + ": " + cause.getMessage());
  }

  private void closed() {
    state = State.CLOSED;
    if (memory != null) {
      memory.forget(this);
    }
    closers.forEach(promise -> promise.settle(null, null));
    closers.clear();
    channel.waiters.signal();
  }
}
