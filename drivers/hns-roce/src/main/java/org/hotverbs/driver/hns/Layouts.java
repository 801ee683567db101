package org.hotverbs.driver.hns;

import java.util.List;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ascend.NpuLayout;
import org.hotverbs.rdma.ascend.QueueLayout;
import org.hotverbs.rdma.ascend.QueueLayout.CompletionRing;
import org.hotverbs.rdma.ascend.QueueLayout.Span;
import org.hotverbs.rdma.ascend.QueueLayout.WorkRing;
import org.hotverbs.spi.QueuePairSpec;
import org.jspecify.annotations.Nullable;

/**
 * Checks what a control plane says. The library checks none of it, and would write out of bounds.
 */
final class Layouts {
  static final int MAX_SEGMENTS = 2;
  static final int PAGE = 4096;

  private static final int POOL_PAGE = 2 << 20;
  private static final int TABLE_BUCKETS = 256;
  private static final int MAX_POOL_INDEX = 10_239;
  private static final int SEND_SLOT_BYTES = 64;
  private static final int SEGMENT_BYTES = 16;
  private static final int COMPLETION_BYTES = 32;
  // A doorbell holds the head modulo twice the slots, in 16 bits.
  private static final int MAX_SLOTS = 1 << 15;

  private Layouts() {}

  static boolean usesPools(NpuLayout npu) {
    return npu.pageBytes() != PAGE;
  }

  static NpuLayout check(NpuLayout npu) {
    require(
        npu.physicalId() >= 0 && npu.physicalId() <= 255 && npu.ports() > 0,
        "the physical id must fit a byte, and there must be a port",
        npu);
    // Releases disagree on what other sizes mean.
    require(
        npu.pageBytes() == PAGE || npu.pageBytes() == POOL_PAGE,
        "pages must be 4 KiB or 2 MiB",
        npu);
    require(
        isPowerOfTwo(npu.queuePairs())
            && npu.tableShift() >= 0
            && npu.tableShift() < 24
            && npu.tableMask() == (1 << npu.tableShift()) - 1
            && (npu.queuePairs() - 1) >> npu.tableShift() < TABLE_BUCKETS,
        "the queue table must have a power of two of entries in at most 256 buckets",
        npu);
    require(npu.maxQueueDepth() > 0 && npu.maxSegments() > 0, "queues must hold something", npu);
    return npu;
  }

  static QueueLayout check(NpuLayout npu, QueueLayout queue, QueuePairSpec spec) {
    require(
        queue.number() > 0 && queue.number() < 1 << 24,
        "the queue number must have 24 bits",
        queue);
    check(queue.send(), queue.buffer(), spec.sendDepth(), spec.maxSegments());
    check(queue.receive(), queue.buffer(), spec.receiveDepth(), spec.maxSegments());
    require(queue.send().slotBytes() == SEND_SLOT_BYTES, "a send slot has 64 bytes", queue.send());
    require(
        end(queue.send()) <= queue.receive().offset()
            || end(queue.receive()) <= queue.send().offset(),
        "the rings must not overlap",
        queue);
    check(queue.sendCompletions(), spec.sendDepth());
    check(queue.receiveCompletions(), spec.receiveDepth());
    List<Span> spans =
        List.of(
            queue.sendCompletions().ring(),
            queue.sendCompletions().doorbell(),
            queue.receiveCompletions().ring(),
            queue.receiveCompletions().doorbell(),
            queue.buffer(),
            queue.send().doorbell(),
            queue.receive().doorbell());
    spans.forEach(
        span ->
            require(
                span.address() > 0 && span.length() >= Integer.BYTES,
                "a ring or doorbell needs memory",
                span));
    if (usesPools(npu)) {
      checkPool(queue.pool(), spans);
    } else {
      spans.forEach(span -> requireMappedWhole(span, PAGE));
    }
    return queue;
  }

  private static void check(WorkRing ring, Span buffer, int depth, int segments) {
    require(
        isPowerOfTwo(ring.slots()) && ring.slots() <= MAX_SLOTS && isPowerOfTwo(ring.slotBytes()),
        "slots and their size must be powers of two",
        ring);
    require(
        ring.maxOutstanding() >= depth && ring.maxOutstanding() <= ring.slots(),
        "the ring must hold the depth of " + depth,
        ring);
    require(
        ring.maxSegments() >= segments && ring.maxSegments() <= ring.slotBytes() / SEGMENT_BYTES,
        "a slot must hold " + segments + " segments",
        ring);
    require(
        ring.offset() >= 0 && end(ring) <= buffer.length(),
        "the ring must lie within its buffer of " + buffer.length() + " bytes",
        ring);
  }

  private static void check(CompletionRing ring, int depth) {
    require(
        isPowerOfTwo(ring.entries()) && ring.entries() >= depth,
        "completions must be a power of two and at least "
            + depth
            + ", since nothing detects an overrun",
        ring);
    require(
        ring.entryBytes() >= COMPLETION_BYTES
            && (long) ring.entries() * ring.entryBytes() <= ring.ring().length(),
        "the completions must lie within their ring",
        ring);
  }

  private static void checkPool(QueueLayout.@Nullable Pool pool, List<Span> spans) {
    if (pool == null) {
      throw refusal("with 2 MiB pages each queue pair needs a pool", "none");
    }
    require(
        pool.index() >= 0 && pool.index() <= MAX_POOL_INDEX,
        "the pool's index must be from 0 to " + MAX_POOL_INDEX,
        pool);
    requireMappedWhole(pool.span(), POOL_PAGE);
    // The library places each by the order of the calls, whatever its address says.
    long next = pool.span().address();
    for (Span span : spans) {
      require(
          span.address() == next,
          "the pool must hold the rings and doorbells in rdma_lite's order",
          span);
      next += roundUp(span.length(), PAGE);
    }
    require(next <= pool.span().address() + pool.span().length(), "the pool is too small", pool);
  }

  /**
   * The library rounds the address down and the length up separately, which can leave the end
   * unmapped.
   */
  private static void requireMappedWhole(Span span, int page) {
    require(
        span.address() % page + span.length() <= roundUp(span.length(), page),
        "its end would not be mapped; align it to a page",
        span);
  }

  private static long end(WorkRing ring) {
    return ring.offset() + (long) ring.slots() * ring.slotBytes();
  }

  private static long roundUp(int length, int page) {
    return ((long) length + page - 1) / page * page;
  }

  private static boolean isPowerOfTwo(int value) {
    return value > 0 && Integer.bitCount(value) == 1;
  }

  static void require(boolean holds, String rule, Object given) {
    if (!holds) {
      throw refusal(rule, given);
    }
  }

  private static RdmaException refusal(String rule, Object given) {
    return new RdmaException(
        RdmaException.Kind.FAILED,
        "the Ascend control plane gave a layout that rdma_lite cannot use: " + rule + ": " + given);
  }
}
