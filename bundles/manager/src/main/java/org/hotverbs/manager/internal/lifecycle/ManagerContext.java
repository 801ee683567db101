package org.hotverbs.manager.internal.lifecycle;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.hotverbs.discovery.Discovery;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.concurrent.Workers;

/** What all parts of one manager share. */
public final class ManagerContext {
  private final Workers workers = new Workers();
  private final EventLog events = new EventLog(workers);
  private final ReentrantLock lock = new ReentrantLock(true);
  private volatile Settings settings;
  final SavedOverrides choices;

  public ManagerContext(Settings settings) {
    this.settings = settings;
    choices = new SavedOverrides(settings.state().orElse(null));
  }

  public Workers workers() {
    return workers;
  }

  public EventLog events() {
    return events;
  }

  public Settings settings() {
    return settings;
  }

  void configure(Settings changed) {
    settings = changed;
  }

  Discovery discovery() {
    return new Discovery(settings.sysfs(), settings.dev());
  }

  /** Calls a driver, for no longer than the settings allow. */
  <T> T call(String what, Callable<T> call) {
    return workers.call(what, settings.driverTimeout(), call);
  }

  void run(String what, Runnable call) {
    call(what, Executors.callable(call, true));
  }

  /** Changes the life cycle. Its lock is only held across waits that are bounded. */
  <T> T locked(Supplier<T> change) {
    lock.lock();
    try {
      return change.get();
    } finally {
      lock.unlock();
    }
  }

  void runLocked(Runnable change) {
    locked(
        () -> {
          change.run();
          return true;
        });
  }

  void laterLocked(Duration delay, Runnable change) {
    workers.later(delay, () -> runLocked(change));
  }
}
