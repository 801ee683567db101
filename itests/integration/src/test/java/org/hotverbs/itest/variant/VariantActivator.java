package org.hotverbs.itest.variant;

import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Snapshot;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** Publishes a build of the soft driver whose behaviour its manifest names. */
public final class VariantActivator implements BundleActivator {
  public static final String HEADER = "Test-Behaviour";

  @Override
  public void start(BundleContext context) throws InterruptedException {
    String behaviour = context.getBundle().getHeaders().get(HEADER);
    switch (behaviour) {
      case "throws-in-start" -> throw new IllegalStateException("planted in start");
      case "hangs-in-start" -> new CountDownLatch(1).await();
      case "has-no-driver" -> {}
      default ->
          context.registerService(
              Driver.class, new Intercepted("soft", Driver.SPECIFIC_BID, hook(behaviour)), null);
    }
  }

  @Override
  public void stop(BundleContext context) {}

  private static Intercepted.Hook hook(String behaviour) {
    AtomicLong polls = new AtomicLong();
    AtomicInteger restores = new AtomicInteger();
    return (method, real) -> {
      // The first restore is a rehearsal; the second runs while the gates are closed.
      switch (behaviour
          + "/"
          + method
          + (method.equals("restore") ? restores.incrementAndGet() : "")) {
        case "counts-polls/poll" -> polls.incrementAndGet();
        case "counts-polls/counters" -> {
          return Map.of("polls", polls.get());
        }
        case "throws-in-rehearsal/restore1",
            "throws-in-restore/restore2",
            "throws-in-resume/resume" ->
            throw new IllegalStateException("planted in " + method);
        case "hangs-in-rehearsal/restore1", "hangs-in-restore/restore2" ->
            new CountDownLatch(1).await();
        case "writes-version-99/snapshot" -> {
          return new Snapshot("soft", 99, new byte[16]);
        }
        default -> {}
      }
      return real.call();
    };
  }
}
