package org.hotverbs.channel.socket;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;

/**
 * The device manager of streams whose program has none of its own. It is opened when it is first
 * needed, and stays open while anybody holds it, so a swapped driver outlives connections.
 */
public final class SharedRdma {
  /** Apart from the class's own lock, so that holding never waits for an open. */
  private static final AtomicInteger HOLDERS = new AtomicInteger();

  private static @Nullable Rdma opened;

  private SharedRdma() {}

  /** Opens nothing, and does not wait. */
  public static void hold() {
    HOLDERS.incrementAndGet();
  }

  /** Closes the manager if this was the last holder, which waits. */
  public static synchronized void release() {
    Rdma rdma = opened;
    if (HOLDERS.decrementAndGet() == 0 && rdma != null) {
      opened = null;
      rdma.close();
    }
  }

  /** Returns the manager, which may have to be opened first; or nothing if nobody holds it. */
  public static synchronized Optional<Rdma> get() {
    if (opened == null && HOLDERS.get() > 0) {
      opened = Rdma.open();
    }
    return Optional.ofNullable(opened);
  }
}
