package org.hotverbs.channel.internal.api;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Window;
import org.hotverbs.channel.internal.link.QueuePairLink;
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
final class WindowHandle implements Window, OpenWindows.Owner, MemoryHandle.Dependent {
  private enum State {
    NEW,
    OPEN,
    /** Waits for the peer's word that its reads have ended. */
    WITHDRAWING,
    DEREGISTERING,
    CLOSED
  }

  /** A peer that has not let go by then loses its queue pair, which ends its reads. */
  private static final long CONFIRMATION_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How many messages that lie in this window the peer has yet to read. */
  int unreadMessages;

  private final ChannelHandle channel;
  private final Connection connection;
  private final DomainLoop loop;
  private final @Nullable MemoryHandle memory;

  private final boolean carriesMessages;
  private final RegistrationCache.Exposure exposure;
  private final List<Promise<Void>> closers = new ArrayList<>(0);
  private @Nullable Task patience;
  private State state = State.NEW;
  private volatile int key;

  /** Needs the lock, as all but the public calls do. */
  WindowHandle(
      ChannelHandle channel, Span span, @Nullable MemoryHandle memory, boolean carriesMessages) {
    this.channel = channel;
    this.memory = memory;
    this.carriesMessages = carriesMessages;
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
      } else if (windows.count() - connection.protocol.sends.windows()
          >= OpenWindows.MAX_OPEN - 1) {
        throw new RdmaException(
            RdmaException.Kind.EXHAUSTED,
            "the channel has " + (OpenWindows.MAX_OPEN - 1) + " windows open; close some");
      }
      QueuePairLink link = connection.queuePair();
      if (link != null && !link.register(exposure.region())) {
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

      connection.protocol.windows.close(key, true);
      connection.changed();
    }
    if (state == State.WITHDRAWING && patience == null) {
      patience = new Task(loop, this::stopWaiting);
      patience.scheduleAfter(CONFIRMATION_NANOS);
    }
  }

  @Override
  public void released() {
    state = State.DEREGISTERING;
    if (patience != null) {
      patience.cancel();
    }
    if (carriesMessages) {
      channel.sender.forget(Objects.requireNonNull(memory), this);
    }
    exposure.release(this::closed);
  }

  @Override
  public void refused(RdmaException cause) {
    if (carriesMessages) {
      throw cause;
    }
    loop.log(
        Level.WARNING,
        "window " + key + " cannot be read on " + channel + ": " + cause.getMessage());
  }

  private void stopWaiting() {
    if (connection.isOnTcp()) {
      connection.protocol.windows.confirmed(key); // This end serves the reads, and has stopped.
    } else {
      connection.loseLink("the peer did not let go of a window");
    }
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
