package org.hotverbs.channel;

import java.time.Duration;
import org.osgi.annotation.versioning.ProviderType;

/** Where shared receive contexts report. Thread-safe; each arrival goes to one caller. */
@ProviderType
public interface ArrivalQueue extends AutoCloseable {
  /** Replaces the contents of the batch with what is ready, and returns the count. */
  int poll(Arrivals into);

  /** Polls, and sleeps until there is an arrival. Returns 0 if the time runs out first. */
  int await(Arrivals into, Duration timeout) throws InterruptedException;

  /** Closes the contexts that report here, then this queue. */
  @Override
  void close();
}
