package org.hotverbs.manager.internal.handles;

import java.util.Objects;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.rdma.LocalMemory;
import org.hotverbs.rdma.RequestBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/**
 * One queue that takes posts. It copies a batch while checking it, reading each value once, so that
 * a thread that changes the batch meanwhile cannot get anything unchecked to the driver.
 */
abstract class WorkQueue<B extends RequestBatch> extends RecentPosters.Entry {
  final Ledger ledger;
  final CompletionQueueHandle completions;
  final Requests requests;
  final ContextHandle context;
  private final Child owner;
  private final Gatehouse gatehouse;
  private final @Nullable Bookings bookings;
  private final int batchLimit;
  private final int maxSegments;
  private final long maxMessageBytes;

  WorkQueue(Child owner, Ledger ledger, CompletionQueueHandle completions, int maxSegments) {
    super(owner.gatehouse.newGate());
    this.owner = owner;
    this.bookings = completions.bookings;
    this.context = owner.context;
    this.gatehouse = owner.gatehouse;
    this.ledger = ledger;
    this.completions = completions;
    this.maxSegments = maxSegments;
    this.maxMessageBytes =
        Math.min(Integer.MAX_VALUE, context.binding.capabilities().maxMessageBytes());
    this.batchLimit = Math.min(ledger.depth, Requests.MAX_BATCH);
    this.requests = new Requests(batchLimit, maxSegments);
    completions.attach(owner, ledger);
  }

  /** Throws unless the queue takes posts now. */
  abstract void requireReady();

  /**
   * Checks from one to {@code most} requests of the batch, and writes them from {@code place} on in
   * the requests and the ledger. Returns how many, or throws if the first is invalid.
   */
  abstract int stage(B batch, int request, int place, int most);

  abstract int submit(Session session);

  /** Returns what stops the queue after its driver threw. It runs outside the gate. */
  abstract Runnable stopTask(String cause);

  // At over 325 bytes, HotSpot compiles this by itself. Inlined, it would use up the caller's
  // allowance for inlining, and even the getters of a poll that follows would become calls.
  final int post(B batch, int from) {
    int size = batch.size();
    if (from < 0 || from > size) {
      throw new IllegalArgumentException(
          "the start lies outside the batch: from=" + from + " size=" + size);
    }
    Session session = gatehouse.tryEnter(gate);
    if (session == null) {
      session = enterSlowly();
      if (session == null) {
        return 0;
      }
    }
    int next = from;
    Throwable thrown = null;
    try {
      requireReady();
      if (!isListed()) {
        context.recentPosters.add(this);
      }
      while (next < size) {
        int room = Math.min(ledger.depth - ledger.outstanding(), batchLimit);
        int wanted = Math.min(size - next, room);
        if (bookings != null) {
          wanted = bookings.book(wanted);
        }
        int staged = 0;
        try {
          while (staged < wanted) {
            staged += stage(batch, next + staged, staged, wanted - staged);
          }
        } catch (RuntimeException invalid) {
          if (next == from && staged == 0) {
            throw invalid instanceof IndexOutOfBoundsException
                    || invalid instanceof NullPointerException
                ? new IllegalArgumentException(
                    "the batch changed during the post; give each thread its own: size="
                        + size
                        + " now="
                        + batch.size(),
                    invalid)
                : invalid;
          }
        } finally {
          if (bookings != null) {
            bookings.release(wanted - staged);
          }
        }
        if (staged == 0) {
          break;
        }
        requests.setSize(staged);
        ledger.publish(staged);
        next += staged;
        int accepted;
        try {
          accepted = submit(session);
        } catch (RuntimeException | LinkageError e) {
          thrown = e; // Some may have reached the device, so all count as accepted and are flushed.
          break;
        }
        if (accepted < staged) {
          ledger.withdraw(staged - accepted);
          if (bookings != null) {
            bookings.release(staged - accepted);
          }
          next -= staged - accepted;
          break;
        }
      }
    } finally {
      gate.leave();
    }
    if (thrown != null) {
      context.stopQueue(stopTask(Workers.failure("the driver's post", thrown).getMessage()));
    }
    return next - from;
  }

  /** Enters a gate that was taken or closed. Returns null if a non-blocking post has to give up. */
  private @Nullable Session enterSlowly() {
    Session session = context.nonBlocking ? gatehouse.enterIfOpen(gate) : gatehouse.enter(gate);
    if (session == null) {
      if (gatehouse.isLost()) {
        throw gatehouse.lost();
      }
      owner.requireOpen("queue");
    }
    return session;
  }

  /**
   * Copies a request's segments; returns their total length in the high half and their count in the
   * low.
   */
  final long stageSegments(RequestBatch batch, int request, int place, boolean written) {
    int segments = batch.segments(request);
    if (segments > maxSegments) {
      throw new IllegalArgumentException(
          "the request has too many segments; raise maxSegments: segments="
              + segments
              + " maxSegments="
              + maxSegments);
    }
    long total = 0;
    int count = 0;
    for (int segment = 0; segment < segments; segment++) {
      LocalMemory memory = batch.memory(request, segment);
      long offset = batch.offset(request, segment);
      int length = batch.length(request, segment);
      RegionHandle region;
      long start;
      long limit;
      if (memory instanceof RegionHandle whole) {
        region = whole;
        start = 0;
        limit = whole.length();
      } else if (memory instanceof PoolHandle.Slice slice) {
        region = slice.region();
        start = slice.offset;
        limit = slice.length();
      } else {
        throw new IllegalArgumentException("the memory was not registered with a context");
      }
      checkRegion(region, written);
      Objects.checkFromIndexSize(offset, length, limit);
      if (length > 0) {
        requests.setSegment(place, count++, region.address + start + offset, length, region.key);
        total += length;
      }
    }
    if (total > maxMessageBytes) {
      throw new IllegalArgumentException(
          "the request is longer than the device allows: length="
              + total
              + " maxMessageBytes="
              + maxMessageBytes);
    }
    return total << 32 | count;
  }

  private void checkRegion(RegionHandle region, boolean written) {
    if (region.context != context) {
      throw new IllegalArgumentException("the memory belongs to another context");
    }
    region.requireOpen("region");
    if (written && !region.writable) {
      throw new IllegalArgumentException("the request would write into a read-only buffer");
    }
  }

  /** Flushes into the completion queue. The caller is inside both gates. */
  final void flush(Status status, String cause) {
    ledger.flush(completions.backlog, status, cause);
  }

  /** Lets go of the flushed queue. The caller holds the control lock and is inside both gates. */
  final void detach() {
    completions.detach(owner, ledger);
    context.recentPosters.remove(this);
    gatehouse.retire(gate);
  }
}
