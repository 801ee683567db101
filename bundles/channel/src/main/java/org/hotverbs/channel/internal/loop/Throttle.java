package org.hotverbs.channel.internal.loop;

import java.lang.System.Logger.Level;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Limits a kind of warning: in ten seconds, one for each subject and twenty in all. It says how
 * many it left out. Used under the domain's lock.
 */
public final class Throttle {
  private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final int MAX_LINES = 20;

  private final DomainLoop loop;
  private final Set<Object> subjects = new HashSet<>();
  private long periodStart = System.nanoTime();
  private long leftOut;

  public Throttle(DomainLoop loop) {
    this.loop = loop;
  }

  public void warn(Object subject, String message) {
    log(Level.WARNING, subject, message);
  }

  public void log(Level level, Object subject, String message) {
    long now = System.nanoTime();
    if (now - periodStart > PERIOD_NANOS) {
      periodStart = now;
      subjects.clear();
    }
    if (subjects.size() < MAX_LINES && subjects.add(subject)) {
      loop.log(
          level, leftOut == 0 ? message : message + " (similar lines left out: " + leftOut + ")");
      leftOut = 0;
    } else {
      leftOut++;
    }
  }
}
