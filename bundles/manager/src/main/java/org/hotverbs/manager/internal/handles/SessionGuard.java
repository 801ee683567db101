package org.hotverbs.manager.internal.handles;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.manager.internal.concurrent.Signal;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a device's handles and its driver. A data-path call holds its queue's gate, and
 * any other call holds the control lock; either then finds a session that will not be replaced
 * under it.
 *
 * <p>Lock order: the control lock, then gates. Only the lock's holder takes more than one gate.
 */
public final class SessionGuard {
  /** How long a call waits behind another before it declares that one stuck in the driver. */
  static final Duration STUCK = Duration.ofSeconds(60);

  private final ReentrantLock control = new ReentrantLock();
  private final Set<Gate> gates = new HashSet<>();
  private final Signal changed = new Signal();
  private volatile Gate @Nullable [] gateArray;
  // Null while the gates are closed. Written rarely, so reading it costs queues no sharing.
  private volatile @Nullable Session serving;
  private volatile @Nullable String lostCause;

  /**
   * Enters a gate, waiting outside while the gates are closed.
   *
   * @return the session, or null, without having entered, if the device is lost
   */
  public @Nullable Session enter(Gate gate) {
    Session session = tryEnter(gate);
    while (session == null && awaitOpen()) {
      session = enterIfOpen(gate);
    }
    return session;
  }

  /** Enters a gate, or returns null, without having entered, if the gates are closed. */
  @Nullable Session enterIfOpen(Gate gate) {
    if (serving == null) {
      return null;
    }
    hold(gate);
    return sessionOrLeave(gate);
  }

  /** Enters a gate, or returns null, without having entered, if it is taken or closed. */
  @Nullable Session tryEnter(Gate gate) {
    return gate.tryEnter() ? sessionOrLeave(gate) : null;
  }

  private @Nullable Session sessionOrLeave(Gate gate) {
    Session session = serving;
    if (session == null) {
      gate.leave();
    }
    return session;
  }

  /** Enters a gate whether or not the gates are closed. */
  static void hold(Gate gate) {
    if (!gate.tryEnter() && !gate.enter(Deadline.after(STUCK))) {
      throw stuck();
    }
  }

  /** Runs an action inside several gates. The caller holds the control lock. */
  static void inside(Collection<Gate> gates, Runnable action) {
    List<Gate> held = new ArrayList<>();
    try {
      for (Gate gate : gates) {
        hold(gate);
        held.add(gate);
      }
      action.run();
    } finally {
      held.forEach(Gate::leave);
    }
  }

  /** Makes a control call, waiting while the gates are closed. Throws if the device is lost. */
  <T> T control(Function<Session, T> call) {
    Session session = lockWhenOpen();
    try {
      if (session == null) {
        throw lost();
      }
      return call.apply(session);
    } finally {
      control.unlock();
    }
  }

  /** Makes a control call, unless the gates are closed or the lock is not to be had in time. */
  public <T> Optional<T> controlIfOpen(Duration patience, Function<Session, T> call) {
    if (!lock(patience)) {
      return Optional.empty();
    }
    try {
      return Optional.ofNullable(serving).map(call);
    } finally {
      control.unlock();
    }
  }

  /** Makes a control call that also has work to do once the device is lost, when it gets null. */
  void controlEvenIfLost(Consumer<@Nullable Session> call) {
    Session session = lockWhenOpen();
    try {
      call.accept(session);
    } finally {
      control.unlock();
    }
  }

  private @Nullable Session lockWhenOpen() {
    while (true) {
      boolean open = awaitOpen();
      if (!lock(STUCK)) {
        throw stuck();
      }
      Session session = serving;
      if (session != null || !open) {
        return session;
      }
      control.unlock();
    }
  }

  /** Takes the control lock, or returns false after the timeout. An interrupt is kept for later. */
  public boolean lock(Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return control.tryLock(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public void unlock() {
    control.unlock();
  }

  /** Makes a gate. The caller holds the control lock, as for {@link #retire}. */
  public Gate newGate() {
    Gate gate = new Gate();
    gates.add(gate);
    gateArray = null;
    return gate;
  }

  void retire(Gate gate) {
    gates.remove(gate);
    gateArray = null;
  }

  /** Returns all gates, for {@link #awaitCallsInFlight}. The caller holds the control lock. */
  public Gate[] gates() {
    Gate[] all = gateArray;
    if (all == null) {
      all = gates.toArray(new Gate[0]);
      gateArray = all;
    }
    return all;
  }

  /** Waits for the calls that are inside gates now, and returns false if one stays too long. */
  public static boolean awaitCallsInFlight(Gate[] gates, Deadline deadline) {
    for (Gate gate : gates) {
      if (!gate.awaitExit(deadline)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the session, or null while the gates are closed. */
  public @Nullable Session serving() {
    return serving;
  }

  /**
   * Lets no further call reach the driver. Whoever does this must open the gates or lose the
   * device.
   */
  public void closeGates() {
    serving = null;
  }

  /** Lets calls through; {@link #wakeCallers()} tells those that wait. */
  public void openGates(Session session) {
    serving = session;
  }

  public void wakeCallers() {
    changed.raise();
  }

  void lose(String cause) {
    lostCause = cause;
    wakeCallers();
  }

  public boolean isLost() {
    return lostCause != null;
  }

  RdmaException lost() {
    return new RdmaException(RdmaException.Kind.DEVICE_LOST, String.valueOf(lostCause));
  }

  /**
   * Returns true when the gates are open, or false if the device is lost. The grace period bounds
   * it.
   */
  private boolean awaitOpen() {
    boolean interrupted = false;
    for (long seen = changed.count(); serving == null && !isLost(); seen = changed.count()) {
      try {
        changed.await(seen, STUCK.toNanos());
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return !isLost();
  }

  static RdmaException stuck() {
    return new RdmaException(
        RdmaException.Kind.TIMEOUT,
        "another thread has been inside the driver for "
            + STUCK.toSeconds()
            + " s; a thread dump shows where");
  }
}
