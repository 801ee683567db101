package org.hotverbs.ibverbs;

import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.Records.WorkQueue;
import org.hotverbs.ibverbs.abi.IbvRecvWr;
import org.hotverbs.ibverbs.abi.IbvSrqInitAttr;

/** Shared receive queues. A handle is a {@link WorkQueue}. */
final class SharedReceiveQueues {
  private SharedReceiveQueues() {}

  static long create(OpenDevice device, long domain, int depth, int maxSegments) {
    long queue = device.holdings.allocate(WorkQueues.bytes(IbvRecvWr.SIZEOF, depth, maxSegments));
    try (Scratch init = new Scratch(IbvSrqInitAttr.SIZEOF)) {
      Raw.putInt(init.address() + IbvSrqInitAttr.ATTR__MAX_WR, depth);
      Raw.putInt(init.address() + IbvSrqInitAttr.ATTR__MAX_SGE, maxSegments);
      long srq = device.verbs.createSrq.create(Domains.pd(domain), init.address(), 0);
      if (srq < 0) {
        throw Errno.failure(
            "ibv_create_srq",
            (int) srq,
            "depth="
                + depth
                + " maxSegments="
                + maxSegments
                + Memlock.advice((int) srq)
                + "; a smaller queue may fit");
      }
      Raw.putLong(queue + WorkQueue.TARGET, device.holdings.hold(device.verbs.destroySrq, srq));
      return queue;
    } catch (RuntimeException e) {
      device.holdings.free(queue);
      throw e;
    }
  }

  static void destroy(OpenDevice device, long queue) {
    device.destroy("ibv_destroy_srq", device.verbs.destroySrq, srq(queue));
    device.holdings.free(queue);
  }

  static long srq(long queue) {
    return Raw.getLong(queue + WorkQueue.TARGET);
  }
}
