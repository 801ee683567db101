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
  private final SessionGuard guard;
  private final @Nullable CompletionCredits credits;
  private final int batchLimit;
  private final int maxSegments;
  private final long maxMessageBytes;

  WorkQueue(Child owner, Ledger ledger, CompletionQueueHandle completions, int maxSegments) {
    super(owner.guard.newGate());
    this.owner = owner;
    this.credits = completions.credits;
    this.context = owner.context;
    this.guard = owner.guard;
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

  /** Checks a request and writes it into the requests and the ledger, or throws. */
  abstract void stage(B batch, int request, int place);

  abstract int submit(Session session);

  /** Checks requests and writes all of them into the driver and the ledger, or returns false. */
  boolean stageInDriver(Session session, B batch, int first, int count) {
    return false;
  }

  /** Posts what {@link #stageInDriver} has written. */
  int submitStaged(Session session, int count) {
    throw new AssertionError("nothing was staged in the driver");
  }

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
    Session session = guard.tryEnter(gate);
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
        if (credits != null) {
          wanted = credits.book(wanted);
        }
        boolean inDriver = wanted > 0 && stageInDriver(session, batch, next, wanted);
        int staged = inDriver ? wanted : stageRequests(batch, next, wanted, next == from, size);
        if (staged == 0) {
          break;
        }
        ledger.publish(staged);
        next += staged;
        int accepted;
        try {
          accepted = inDriver ? submitStaged(session, staged) : submit(session);
        } catch (RuntimeException | LinkageError e) {
          thrown = e; // Some may have reached the device, so all count as accepted and are flushed.
          break;
        }
        if (accepted < staged) {
          ledger.withdraw(staged - accepted);
          if (credits != null) {
            credits.release(staged - accepted);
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

  /**
   * Fills the requests, and returns how many came before the first invalid one.
   *
   * @param opensPost whether to throw if that is none
   */
  private int stageRequests(B batch, int first, int count, boolean opensPost, int batchSize) {
    int staged = 0;
    try {
      for (; staged < count; staged++) {
        stage(batch, first + staged, staged);
      }
    } catch (RuntimeException invalid) {
      if (opensPost && staged == 0) {
        throw invalid instanceof IndexOutOfBoundsException
                || invalid instanceof NullPointerException
            ? new IllegalArgumentException(
                "the batch changed during the post; give each thread its own: size="
                    + batchSize
                    + " now="
                    + batch.size(),
                invalid)
            : invalid;
      }
    } finally {
      if (credits != null) {
        credits.release(count - staged);
      }
    }
    requests.setSize(staged);
    return staged;
  }

  /** Enters a gate that was taken or closed. Returns null if a non-blocking post has to give up. */
  private @Nullable Session enterSlowly() {
    Session session = context.nonBlocking ? guard.enterIfOpen(gate) : guard.enter(gate);
    if (session == null) {
      if (guard.isLost()) {
        throw guard.lost();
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
    guard.retire(gate);
  }
}
