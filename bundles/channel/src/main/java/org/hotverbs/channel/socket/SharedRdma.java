package org.hotverbs.channel.socket;

import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * The device manager of streams whose program has none of its own. It is opened when it is first
 * needed, and stays open while anybody holds it, so a swapped driver outlives connections.
 */
public final class SharedRdma {
  /** Apart from the class's own lock, so that holding never waits for an open. */
  private static final Object HOLDING = new Object();

  private static int holders;
  private static CountDownLatch released = new CountDownLatch(0);

  private static @Nullable Rdma opened;

  private SharedRdma() {}

  /** Opens nothing, and does not wait. */
  public static void hold() {
    synchronized (HOLDING) {
      if (holders++ == 0) {
        // The command line knows a JVM that runs Hotverbs by the name of a thread.
        CountDownLatch end = new CountDownLatch(1);
        released = end;
        Threads.daemon("streams", () -> awaitEnd(end)).start();
      }
    }
  }

  /** Closes the manager if this was the last holder, which waits. */
  public static synchronized void release() {
    synchronized (HOLDING) {
      if (--holders > 0) {
        return;
      }
      released.countDown();
    }
    Rdma rdma = opened;
    if (rdma != null) {
      opened = null;
      rdma.close();
    }
  }

  /** Returns the manager, which may have to be opened first; or nothing if nobody holds it. */
  public static synchronized Optional<Rdma> get() {
    if (opened == null && isHeld()) {
      opened = Rdma.open();
    }
    return Optional.ofNullable(opened);
  }

  private static boolean isHeld() {
    synchronized (HOLDING) {
      return holders > 0;
    }
  }

  private static void awaitEnd(CountDownLatch end) {
    try {
      end.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
