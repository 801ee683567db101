package org.hotverbs.channel.internal.memory;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.channel.internal.loop.IdleMemory;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Buffers;
import org.jspecify.annotations.Nullable;

/**
 * Direct buffers for large messages. It keeps some that are unused, since only a garbage collection
 * would free them. Thread-safe; taking one is slow, and is never called under a domain's lock.
 */
final class StagingPool {
  /** Each failure costs a full collection and half a second, so the next tries wait this long. */
  private static final long COOL_DOWN_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final long maxSpareBytes;
  private final Map<Integer, ArrayDeque<ByteBuffer>> spares = new HashMap<>();
  private long spareBytes;
  private @Nullable RdmaException lastFailure;
  private int failedBytes;
  private long failedAt;

  StagingPool(long maxSpareBytes) {
    this.maxSpareBytes = maxSpareBytes;
  }

  /** Returns a buffer. Before it fails, it has the whole process give back its idle memory. */
  ByteBuffer takeOrFree(int bytes) {
    boolean wasShort = isShort();
    try {
      ByteBuffer spare = takeSpare(bytes);
      return spare != null ? spare : allocate(bytes);
    } catch (RdmaException e) {
      IdleMemory.release();
      if (wasShort) {
        throw e;
      }
      LockSupport.parkNanos(IdleMemory.RELEASE_NANOS);
      dropSpares();
      return allocate(bytes);
    }
  }

  synchronized void give(ByteBuffer buffer) {
    failedBytes = Integer.MAX_VALUE;
    if (spareBytes + buffer.capacity() <= maxSpareBytes) {
      spares.computeIfAbsent(buffer.capacity(), size -> new ArrayDeque<>()).push(buffer);
      spareBytes += buffer.capacity();
    }
  }

  synchronized boolean hasSpares() {
    return spareBytes > 0;
  }

  synchronized void dropSpares() {
    spares.clear();
    spareBytes = 0;
  }

  /** Returns whether the JVM had no memory at the last try. */
  synchronized boolean isShort() {
    return lastFailure != null;
  }

  private synchronized @Nullable ByteBuffer takeSpare(int bytes) {
    ArrayDeque<ByteBuffer> sized = spares.get(bytes);
    if (sized != null && !sized.isEmpty()) {
      spareBytes -= bytes;
      return sized.pop();
    } else if (lastFailure != null) {
      if (bytes >= failedBytes && System.nanoTime() - failedAt < COOL_DOWN_NANOS) {
        throw lastFailure;
      }
      dropSpares();
    }
    return null;
  }

  private ByteBuffer allocate(int bytes) {
    try {
      ByteBuffer buffer = Buffers.allocatePages(bytes);
      note(null, bytes);
      return buffer;
    } catch (RdmaException e) {
      note(e, bytes);
      throw e;
    }
  }

  private synchronized void note(@Nullable RdmaException failure, int bytes) {
    lastFailure = failure;
    failedBytes = hasSpares() ? Integer.MAX_VALUE : bytes;
    failedAt = System.nanoTime();
  }
}
