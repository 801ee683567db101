package org.hotverbs.channel.internal.loop;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.hotverbs.channel.IdleStrategy;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * A domain's lock, and the work that any thread which holds it can do. A change schedules its
 * channel's {@link Task}, and the thread then calls {@link #runTasks}, so that a batch of changes
 * shares its packets.
 *
 * <p>Nothing slow happens under the lock. Calls that may wait go to a {@link Worker}, and other
 * people's code to {@link #afterUnlock}. No thread holds the locks of two domains.
 */
public final class DomainLoop {
  /** Queueing for the lock allocates. */
  private static final int LOCK_SPINS = 16;

  /** While waiters spin, a yield has lately cost less than a sleep. */
  private static final int LOCK_YIELDS = 32;

  private static final long TROUBLE_LOG_NANOS = TimeUnit.SECONDS.toNanos(10);

  private static final String CALLBACK_THREW = "a channel's callback or log handler threw";

  public final ControlLoop control;

  final LinkedQueue<Task> runnable = new LinkedQueue<>();

  final Timers timers = new Timers();
  final IdleStrategy spin = new IdleStrategy(IdleStrategy.DEFAULT_SPIN_NANOS);

  /** How many threads spin now. It is read without the lock too, as a hint. */
  int spinners;

  /** How many waits have been answered. */
  long answers;

  long lastSpinEnded = System.nanoTime();

  final List<CompletionPoller> pollers = new ArrayList<>();

  /** The poller that last had completions, on whose device a waiter for any channel sleeps. */
  @Nullable CompletionPoller busiest;

  private final ReentrantLock lock = new ReentrantLock();
  private final LinkedQueue<Runnable> deferred = new LinkedQueue<>();
  private final LinkedQueue.Node<Runnable> troubleReport = new LinkedQueue.Node<>(this::logTrouble);
  private final ThreadLocal<@Nullable Boolean> inDeferred = new ThreadLocal<>();
  private volatile @Nullable Throwable trouble;
  private long troubleLogged = System.nanoTime() - TROUBLE_LOG_NANOS;

  /** Starts the control thread, which {@link ControlLoop#close} ends. */
  public DomainLoop() {
    Log.prepare();
    control = new ControlLoop(this);
    control.start();
  }

  /** Never throws, so that a {@code finally} block can rely on it. */
  @SuppressWarnings({"LockNotBeforeTry", "ThreadPriorityCheck"})
  public void lock() {
    for (int i = 0; i < LOCK_SPINS || (i < LOCK_SPINS + LOCK_YIELDS && spinners > 0); i++) {
      if (lock.tryLock()) {
        return;
      } else if (i < LOCK_SPINS) {
        Thread.onSpinWait();
      } else {
        Thread.yield();
      }
    }
    try {
      lock.lock();
    } catch (OutOfMemoryError cannotQueue) {
      while (!lock.tryLock()) {
        Thread.yield();
      }
    }
  }

  /** Lets go of the lock, and then runs what was put off until now. */
  public void unlock() {
    // An action that calls into the domain must not start the next one, or the stack would grow.
    try {
      if (!deferred.isEmpty() && lock.getHoldCount() == 1 && inDeferred.get() == null) {
        runDeferred();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Runs an action under the lock, and then the tasks that it has scheduled. */
  public void run(Runnable action) {
    lock();
    try {
      action.run();
    } finally {
      runTasksAndUnlock();
    }
  }

  /** As {@link #run}, with a result. */
  public <T extends @Nullable Object> T call(Supplier<T> action) {
    lock();
    try {
      return action.get();
    } finally {
      runTasksAndUnlock();
    }
  }

  public void runTasksAndUnlock() {
    try {
      if (lock.getHoldCount() == 1) {
        runTasks();
      }
    } finally {
      unlock();
    }
  }

  public void runTasks() {
    for (Task task = runnable.poll(); task != null; task = runnable.poll()) {
      task.run();
    }
  }

  /** Takes the completions of every device on the application's thread. Needs the lock. */
  public void pollDevices() {
    // An indexed loop allocates nothing, and allows for a poller that closes meanwhile.
    for (int i = 0; i < pollers.size(); i++) {
      pollers.get(i).poll();
    }
  }

  /** Has the devices' own threads take over at once, as the application stops polling. */
  public void stopPolling() {
    for (int i = 0; i < pollers.size(); i++) {
      pollers.get(i).takeOver();
    }
  }

  /** As {@link #stopPolling}, for a thread that goes to sleep on one of the devices. */
  void stopPollingBut(@Nullable CompletionPoller kept) {
    for (int i = 0; i < pollers.size(); i++) {
      if (pollers.get(i) != kept) {
        pollers.get(i).takeOver();
      }
    }
  }

  /** Has this thread run an action once it lets go of the lock. */
  public void afterUnlock(Runnable action) {
    afterUnlock(new LinkedQueue.Node<>(action));
  }

  public void afterUnlock(LinkedQueue.Node<Runnable> action) {
    deferred.add(action);
  }

  /** Logs once the lock has been let go. */
  public void log(Level level, String message) {
    if (Log.isOn(level)) {
      afterUnlock(() -> Log.write(level, message));
    }
  }

  /** Notes a fault that the caller has outlived. It needs the lock, and allocates nothing. */
  void survived(Throwable fault) {
    long now = System.nanoTime();
    if (now - troubleLogged >= TROUBLE_LOG_NANOS) {
      troubleLogged = now;
      trouble = fault;
      afterUnlock(troubleReport);
    }
  }

  /**
   * Does what is due before the caller sleeps on a condition, and returns whether there was any.
   */
  public boolean catchUp() {
    if (runnable.isEmpty() && deferred.isEmpty()) {
      return false;
    }
    runTasks();
    runDeferred();
    return true;
  }

  @SuppressWarnings("LockNotBeforeTry")
  private void runDeferred() {
    Boolean nested = inDeferred.get();
    inDeferred.set(true);
    for (Runnable action = deferred.poll(); action != null; action = deferred.poll()) {
      lock.unlock();
      try {
        action.run();
      } catch (Throwable e) {
        Log.warn(CALLBACK_THREW, e);
      } finally {
        lock();
      }
    }
    inDeferred.set(nested);
  }

  private void logTrouble() {
    Log.warn("some work for a channel failed, and is tried again", trouble);
    trouble = null;
  }
}
