package org.hotverbs.transfer.internal;

import java.nio.file.Path;
import java.time.Duration;
import org.hotverbs.transfer.Progress;
import org.hotverbs.transfer.TransferOptions;

/** Counts a transfer, and tells the listener now and then. Thread-safe. */
public final class Meter {
  private static final long EVERY_NANOS = Duration.ofMillis(100).toNanos();

  private final TransferOptions options;
  private final long totalBytes;
  private final long start = System.nanoTime();
  private long told = start - EVERY_NANOS;
  private long files;
  private long folders;
  private long keptBytes;
  private long transferredBytes;
  private long skipped;

  public Meter(TransferOptions options, long totalBytes) {
    this.options = options;
    this.totalBytes = totalBytes;
  }

  public synchronized void transferred(long bytes) {
    transferredBytes += bytes;
    tell();
  }

  synchronized void kept(long bytes) {
    keptBytes += bytes;
  }

  public synchronized void fileDone() {
    files++;
    tell();
  }

  synchronized void folderFound() {
    folders++;
  }

  public synchronized void skipped(Path path, String why) {
    skipped++;
    options.notices().accept("skipped " + path + ": " + why);
  }

  public synchronized Progress now() {
    return new Progress(
        files,
        folders,
        keptBytes + transferredBytes,
        totalBytes,
        transferredBytes,
        skipped,
        Duration.ofNanos(System.nanoTime() - start));
  }

  private void tell() {
    if (System.nanoTime() - told >= EVERY_NANOS) {
      told = System.nanoTime();
      options.progress().accept(now());
    }
  }
}
