package org.hotverbs.channel.internal.loop;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Direct and locked memory are limited for the whole process, so a domain that runs short has all
 * domains give back what they hold and do not use.
 */
public final class IdleMemory {
  /** How long the devices' workers get to let go of it. */
  public static final long RELEASE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private static final Map<DomainLoop, Runnable> DOMAINS = new ConcurrentHashMap<>();

  private IdleMemory() {}

  /** The task runs under the domain's lock. */
  public static void add(DomainLoop domain, Runnable release) {
    DOMAINS.put(domain, release);
  }

  public static void remove(DomainLoop domain) {
    DOMAINS.remove(domain);
  }

  /** The caller must hold no domain's lock. */
  public static void release() {
    DOMAINS.forEach(DomainLoop::run);
  }
}
