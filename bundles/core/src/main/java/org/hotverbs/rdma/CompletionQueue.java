package org.hotverbs.rdma;

import java.time.Duration;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Where requests end. Thread-safe; each completion goes to one caller. After the device is lost it
 * hands out the flushed requests, and only then throws.
 */
@ProviderType
public interface CompletionQueue extends AutoCloseable {
  /**
   * Replaces the contents of the batch with what is ready, and returns the count. Allocates
   * nothing.
   */
  int poll(Completions into);

  /**
   * Polls as {@link #poll} does, but promises only each completion's id, status and queue pair,
   * which some devices deliver more cheaply.
   */
  int pollBrief(Completions into);

  /** Polls, and sleeps until there is a completion. Returns 0 if the time runs out first. */
  int await(Completions into, Duration timeout) throws InterruptedException;

  /**
   * Sleeps, taking nothing, until a poll would return something or throw, {@link #wakeup()} is
   * called, a swap ends or the time is up; now and then it returns early. It does not spin, and
   * allocates nothing. Other threads may post and poll meanwhile.
   */
  void awaitReady(long timeoutNanos) throws InterruptedException;

  /**
   * Ends the {@link #awaitReady} that is under way, or else the next one. It never waits or throws,
   * and may be called after {@link #close()}.
   */
  void wakeup();

  /**
   * Runs a task once, as soon as a poll would return something or throw; now and then it runs
   * early. It is meant to wake an event loop, and runs on a thread that serves nothing else
   * meanwhile. It replaces a task that has not run yet.
   */
  void whenReady(Runnable task);

  /** Closes the queues that report here, then this one. Completions not yet polled are dropped. */
  @Override
  void close();
}
