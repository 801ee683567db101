package org.hotverbs.manager.internal.handles;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/**
 * The application's queue pair. Its state changes only under the control lock, inside its gates.
 */
final class QueuePairHandle extends Child implements QueuePair {
  private static final int MAX_SERVICE_LEVEL = 15;

  /** Whether each request names its destination, so that there is nothing to connect. */
  final boolean connectionless;

  /** The RDMA CM connection that has claimed it; under the control lock. */
  @Nullable ConnectionHandle connection;

  private final int number;
  private final SendQueue sends;
  private final @Nullable Receives receives;
  private final @Nullable SharedQueueHandle shared;
  private final List<WorkQueue<?>> queues = new ArrayList<>();
  private final Set<CompletionQueueHandle> completionQueues = new LinkedHashSet<>();
  private final Set<Gate> gates = new LinkedHashSet<>();
  // The most telling status that the device has reported since the last reset.
  private final AtomicReference<@Nullable Status> reported = new AtomicReference<>();
  private volatile State state;
  private volatile @Nullable String failure;
  private volatile Object lifetime = new Object();
  private int serviceLevel;
  // Stays set if a stop runs out of heap half-way, so that the next attempt finishes it.
  private boolean flushDue;

  QueuePairHandle(
      ContextHandle context,
      long handle,
      int number,
      QueuePairOptions options,
      CompletionQueueHandle sendCompletions,
      CompletionQueueHandle receiveCompletions,
      @Nullable SharedQueueHandle shared,
      boolean connectionless) {
    super(context, handle);
    this.connectionless = connectionless;
    this.state = initialState();
    this.number = number;
    this.shared = shared;
    this.sends = new SendQueue(this, number, sendCompletions, options);
    this.receives = shared != null ? null : new OwnReceives(receiveCompletions, options);
    queues.add(sends);
    if (receives != null) {
      queues.add(receives);
    }
    if (shared != null) {
      shared.users.add(this);
    }
    Collections.addAll(completionQueues, sendCompletions, receiveCompletions);
    queues.forEach(queue -> gates.add(queue.gate));
    completionQueues.forEach(queue -> gates.add(queue.gate));
    context.binding.queuePairs.put(number, this);
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public State state() {
    return isClosed() ? State.CLOSED : state;
  }

  @Override
  public Optional<String> wire() {
    return guard
        .controlIfOpen(
            Duration.ofMillis(1),
            session -> isClosed() ? Optional.<String>empty() : session.wire(handle))
        .flatMap(wire -> wire);
  }

  @Override
  public Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public QueueAddress address() {
    return guard.control(
        session -> {
          requireOpen("queue pair");
          return session.address(handle);
        });
  }

  @Override
  public int post(SendBatch batch, int from) {
    return sends.post(batch, from);
  }

  @Override
  public int post(ReceiveBatch batch, int from) {
    if (receives == null) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE,
          "this queue pair draws on a shared receive queue: post there");
    }
    return receives.post(batch, from);
  }

  @Override
  public void connect(QueueAddress peer, ConnectOptions options) {
    Objects.requireNonNull(peer, "peer");
    if (connectionless) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE,
          "a message queue pair is never connected: name a destination in each request");
    }
    context.checkReadDepth(options);
    change(
        session -> {
          requireFree();
          try {
            session.connect(
                handle,
                peer,
                options,
                options.serviceLevel() != 0 ? options.serviceLevel() : serviceLevel);
          } catch (RdmaException e) {
            throw new RdmaException(e.kind(), e.getMessage() + context.portTrouble(), e);
          } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(e.getMessage() + context.portTrouble(), e);
          }
          state = State.CONNECTED;
        });
  }

  /** Connects it for the RDMA CM connection that has claimed it. */
  void connectBy(Consumer<Session> call) {
    change(
        session -> {
          call.accept(session);
          state = State.CONNECTED;
        });
  }

  void requireFree() {
    require(State.UNCONNECTED);
    if (connection != null) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE, "queue pair " + number + " is being connected already");
    }
  }

  @Override
  public void setServiceLevel(int level) {
    if (level < 0 || level > MAX_SERVICE_LEVEL) {
      throw new IllegalArgumentException("the service level must be from 0 to 15: level=" + level);
    }
    change(
        session -> {
          if (state == State.CONNECTED) {
            context.binding.require(Feature.LIVE_SERVICE_LEVEL);
            session.setServiceLevel(handle, level);
          }
          serviceLevel = level;
        });
  }

  @Override
  public void reset() {
    change(
        session -> {
          stop(session, "the queue pair was reset");
          flush(Status.FLUSHED, "the queue pair was reset");
          session.reset(handle);
          lifetime = new Object();
          reported.set(null);
          failure = null;
          state = initialState();
        });
  }

  private State initialState() {
    return connectionless ? State.CONNECTED : State.UNCONNECTED;
  }

  void require(State wanted) {
    State now = state();
    if (now != wanted) {
      throw switch (now) {
        case CLOSED -> closed("queue pair");
        case FAILED ->
            new RdmaException(
                RdmaException.Kind.QUEUE_FAILED,
                "queue pair " + number + " has failed; reset or close it: " + failure);
        case UNCONNECTED ->
            new RdmaException(
                RdmaException.Kind.WRONG_STATE,
                "queue pair " + number + " is not connected: call connect() first");
        case CONNECTED ->
            new RdmaException(
                RdmaException.Kind.WRONG_STATE,
                "queue pair " + number + " is connected already: reset() it first");
      };
    }
  }

  void reportFailure(Status status) {
    reported.updateAndGet(before -> before == null || before == Status.FLUSHED ? status : before);
  }

  /** Stops and flushes after a failed completion, unless a reset has dealt with that. */
  void failAsReported() {
    failIf(
        () -> reported.get() != null,
        "the device stopped it, as it does after refusing a request of the peer's");
  }

  void fail(String cause) {
    failIf(() -> true, cause);
  }

  /** Returns a task that fails the queue pair, unless it has been reset by then. */
  Runnable failureOfThisConnection(String cause) {
    Object connection = lifetime;
    return () -> failIf(() -> lifetime == connection, cause);
  }

  private void failIf(BooleanSupplier stillDue, String fallbackCause) {
    guard.controlEvenIfLost(
        session -> {
          if (session == null
              || isClosed()
              || (state == State.FAILED && !flushDue)
              || !stillDue.getAsBoolean()) {
            return;
          }
          SessionGuard.inside(
              gates,
              () -> {
                stop(session, fallbackCause);
                Status status = reported.get();
                if (status != null && status != Status.FLUSHED) {
                  failure =
                      status
                          + ": "
                          + status.explanation()
                          + (status == Status.RETRIES_EXCEEDED ? context.portTrouble() : "");
                }
                flush(Status.FLUSHED, "queue pair " + number + " failed: " + failure);
              });
          context.binding.supervisor.queueFailed("queue pair " + number + " failed: " + failure);
        });
  }

  @Override
  void lose(String cause) {
    SessionGuard.inside(
        gates,
        () -> {
          markFailed(cause);
          flush(Status.DEVICE_LOST, cause);
        });
  }

  @Override
  void release(@Nullable Session session) {
    SessionGuard.inside(
        gates,
        () -> {
          if (session != null) {
            halt(session);
            context.binding.releasing(
                "destroying a queue pair", () -> session.destroyQueuePair(handle));
          }
          flush(Status.FLUSHED, "the queue pair was closed");
          queues.forEach(WorkQueue::detach);
        });
    if (shared != null) {
      shared.users.remove(this);
    }
    context.binding.queuePairs.remove(number, this);
  }

  @Override
  Resource describe() {
    return context.resource(
        Resource.Type.QUEUE_PAIR,
        this,
        queues.stream().mapToLong(queue -> queue.ledger.depth).sum(),
        queues.stream().mapToInt(queue -> queue.ledger.outstanding()).sum());
  }

  private void change(Consumer<Session> action) {
    guard.control(
        session -> {
          requireOpen("queue pair");
          SessionGuard.inside(gates, () -> action.accept(session));
          return this;
        });
  }

  private void stop(Session session, String cause) {
    markFailed(cause);
    halt(session);
  }

  private void markFailed(String cause) {
    if (state != State.FAILED) {
      failure = cause;
      state = State.FAILED;
      flushDue = true;
    }
  }

  /** Stops the device, then takes what it did finish, so that only unknown outcomes are flushed. */
  private void halt(Session session) {
    context.binding.releasing("stopping a queue pair", () -> session.halt(handle));
    drain(session);
    context.binding.releasing(
        "stopping a queue pair",
        () -> {
          if (session.finishHalt(handle)) {
            drain(session);
          }
        });
    ConnectionHandle ended = connection;
    connection = null;
    if (ended != null) {
      ended.queuePairStopped(Objects.requireNonNullElse(failure, "the queue pair was closed"));
    }
  }

  private void drain(Session session) {
    completionQueues.forEach(
        queue ->
            context.binding.releasing("draining a completion queue", () -> queue.drain(session)));
  }

  private void flush(Status status, String cause) {
    queues.forEach(queue -> queue.flush(status, cause));
    completionQueues.forEach(CompletionQueueHandle::wake);
    flushDue = false;
  }

  private final class OwnReceives extends Receives {
    OwnReceives(CompletionQueueHandle completions, QueuePairOptions options) {
      super(
          QueuePairHandle.this,
          new OrderedLedger(QueuePairHandle.this, number, options.receiveDepth()),
          completions,
          options.maxSegments());
    }

    @Override
    void requireReady() {
      if (state() != State.UNCONNECTED) {
        require(State.CONNECTED);
      }
    }

    @Override
    int submit(Session session) {
      return session.postReceive(handle, requests);
    }

    @Override
    Runnable stopTask(String cause) {
      return failureOfThisConnection(cause);
    }
  }
}
