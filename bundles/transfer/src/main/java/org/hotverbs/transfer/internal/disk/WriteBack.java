package org.hotverbs.transfer.internal.disk;

import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * Syncs a growing file on another thread, one sync at a time. Linux would leave gigabytes in memory
 * until the last sync, and the disk idle until then. The thread that writes the file calls this.
 */
public final class WriteBack {
  static final int EVERY_BYTES = 16 << 20;

  /** Puts what has been written so far on disk. */
  public interface Sync {
    void run() throws IOException;
  }

  private final Executor threads;
  private final Sync sync;
  private @Nullable FutureTask<?> latest;
  private long unsynced;

  public WriteBack(Executor threads, Sync sync) {
    this.threads = threads;
    this.sync = sync;
  }

  /** Counts bytes, and never waits for the disk. It throws what an earlier sync has thrown. */
  public void wrote(int bytes) throws IOException, InterruptedException {
    unsynced += bytes;
    if (unsynced >= EVERY_BYTES && (latest == null || latest.isDone())) {
      await();
      FutureTask<?> next =
          new FutureTask<>(
              () -> {
                sync.run();
                return true;
              });
      threads.execute(next);
      latest = next;
      unsynced = 0;
    }
  }

  /**
   * Waits for the sync under way, and throws its error. Linux reports a failed write to one sync
   * only, so the last sync would not repeat it.
   */
  public void await() throws IOException, InterruptedException {
    try {
      if (latest != null) {
        latest.get();
      }
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }
}
