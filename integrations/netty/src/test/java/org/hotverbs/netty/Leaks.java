package org.hotverbs.netty;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ResourceLeakDetector;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Collects what Netty's leak detector reports at its paranoid level. */
final class Leaks {
  private static final List<String> REPORTS = new CopyOnWriteArrayList<>();

  private Leaks() {}

  static void watch() {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
    ByteBufUtil.setLeakListener((type, records) -> REPORTS.add(records));
  }

  /** The detector reports a buffer once it has been collected, and another one is allocated. */
  static void assertNone() {
    WeakReference<Object> canary = new WeakReference<>(new Object());
    await()
        .pollDelay(Duration.ZERO)
        .until(
            () -> {
              System.gc();
              return canary.get() == null;
            });
    ByteBufAllocator.DEFAULT.directBuffer(1).release();
    List<String> found = List.copyOf(REPORTS);
    REPORTS.clear();
    assertEquals(List.of(), found);
  }
}
