package org.hotverbs.ibverbs;

import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.PollWaiter;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.Records.Cq;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvCompChannel;
import org.hotverbs.ibverbs.abi.IbvContext;
import org.hotverbs.ibverbs.abi.IbvDeviceAttr;
import org.hotverbs.ibverbs.abi.IbvWc;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.DataPath;
import org.hotverbs.spi.Requests;

/** Completion queues. Each costs a file descriptor, as a channel cannot be attached later. */
final class CompletionQueues {
  private CompletionQueues() {}

  static long create(OpenDevice device, int capacity) {
    Libibverbs verbs = device.verbs;
    long queue = device.holdings.allocate(Cq.COMPLETIONS + Requests.MAX_BATCH * IbvWc.SIZEOF);
    try {
      long channel = verbs.createCompChannel.create(device.context, 0, 0);
      if (channel < 0) {
        throw Errno.failure(
            "ibv_create_comp_channel",
            (int) channel,
            "each completion queue takes a file descriptor: share queues, or raise ulimit -n");
      }
      Raw.putLong(queue + Cq.IBV_CHANNEL, device.holdings.hold(verbs.destroyCompChannel, channel));
      int descriptor = descriptor(channel);
      device.holdings.watch(descriptor);
      // Soft-RoCE gets room for the flushes that Transitions.finishHalt prevents on a NIC.
      long entries =
          Vendors.isSoftRoce(device)
              ? Math.min(2L * capacity, device.attribute(IbvDeviceAttr.MAX_CQE))
              : capacity;
      // Descriptors are handed out in order, which spreads the queues over the interrupt vectors.
      int vector =
          descriptor % Math.max(1, Raw.getInt(device.context + IbvContext.NUM_COMP_VECTORS));
      long cq = verbs.createCq.create(device.context, entries, 0, channel, vector, 0);
      if (cq < 0) {
        throw Errno.failure(
            "ibv_create_cq",
            (int) cq,
            "capacity=" + capacity + Memlock.advice((int) cq) + "; a smaller queue may fit");
      }
      Raw.putLong(queue + Cq.IBV_CQ, device.holdings.hold(verbs.destroyCq, cq));
      return queue;
    } catch (RuntimeException e) {
      destroy(device, queue);
      throw e;
    }
  }

  static void destroy(OpenDevice device, long queue) {
    device.destroy("ibv_destroy_cq", device.verbs.destroyCq, cq(queue));
    long channel = Raw.getLong(queue + Cq.IBV_CHANNEL);
    if (channel != 0) {
      device.holdings.unwatch(descriptor(channel));
      device.destroy("ibv_destroy_comp_channel", device.verbs.destroyCompChannel, channel);
    }
    device.holdings.free(queue);
  }

  static long cq(long queue) {
    return Raw.getLong(queue + Cq.IBV_CQ);
  }

  static int poll(OpenDevice device, long queue, CompletionSink sink, int max) {
    long wc = queue + Cq.COMPLETIONS;
    int count = (int) device.pollCq.call(cq(queue), Math.min(max, Requests.MAX_BATCH), wc);
    if (count < 0) {
      throw new RdmaException(RdmaException.Kind.FAILED, "ibv_poll_cq failed: result=" + count);
    }
    if (count == 1) { // Entering a loop costs as much as one round of it.
      deliver(device, wc, sink);
    } else {
      deliverAll(device, wc, count, sink);
    }
    return count;
  }

  static boolean arm(OpenDevice device, long queue, Runnable wakeup) {
    int descriptor = requestEvent(device, queue);
    if (descriptor == DataPath.NO_DESCRIPTOR) {
      return false;
    }
    Poller.whenReadable(descriptor, wakeup);
    return true;
  }

  /** Returns the descriptor that the next completion will make readable, if there is one. */
  static int requestEvent(OpenDevice device, long queue) {
    long channel = Raw.getLong(queue + Cq.IBV_CHANNEL);
    // Each arming yields at most one event, so taking one each time keeps up.
    int taken = takeEvent(device, queue, channel);
    if (taken == 0) {
      // At once, because ibv_destroy_cq waits for every event to be acknowledged.
      device.verbs.ackCqEvents.call(cq(queue), 1);
    } else if (taken != -Errno.EAGAIN && taken != -Errno.EINTR) {
      return DataPath.NO_DESCRIPTOR;
    }
    return (int) device.reqNotifyCq.call(cq(queue), 0) == 0
        ? descriptor(channel)
        : DataPath.NO_DESCRIPTOR;
  }

  /**
   * Returns 0 or -errno. A call that gives errno may allocate, so it is made only for a channel
   * that is ready and yet has given no event.
   */
  private static int takeEvent(OpenDevice device, long queue, long channel) {
    long result = queue + Cq.EVENT_CQ;
    if ((int) device.verbs.getCqEvent.call(channel, result, queue + Cq.EVENT_CONTEXT) == 0) {
      return 0;
    }
    return PollWaiter.isReady(descriptor(channel), result)
        ? device.verbs.getCqEvent.system(channel, result, queue + Cq.EVENT_CONTEXT)
        : -Errno.EAGAIN;
  }

  private static void deliverAll(OpenDevice device, long first, int count, CompletionSink sink) {
    long wc = first;
    for (int left = count; left > 0; ) {
      int run = sentRun(wc, left);
      if (run > 1) {
        sink.sentRun(Raw.getLong(wc + IbvWc.WR_ID), run);
      } else {
        deliver(device, wc, sink);
        run = 1;
      }
      left -= run;
      wc += (long) run * IbvWc.SIZEOF;
    }
  }

  /** Counts the successful sends, from the first on, whose tokens rise by one. */
  private static int sentRun(long first, int most) {
    long token = Raw.getLong(first + IbvWc.WR_ID);
    int run = 0;
    for (long wc = first;
        run < most
            && Raw.getInt(wc + IbvWc.STATUS) == Ibv.WC_SUCCESS
            && (Raw.getInt(wc + IbvWc.OPCODE) & Ibv.WC_RECV) == 0
            && Raw.getLong(wc + IbvWc.WR_ID) == token + run;
        wc += IbvWc.SIZEOF) {
      run++;
    }
    return run;
  }

  private static void deliver(OpenDevice device, long wc, CompletionSink sink) {
    long token = Raw.getLong(wc + IbvWc.WR_ID);
    int status = Raw.getInt(wc + IbvWc.STATUS);
    int opcode = Raw.getInt(wc + IbvWc.OPCODE);
    if (status != Ibv.WC_SUCCESS) {
      sink.failed(token, queuePairOf(device, wc), statusOf(status));
    } else if ((opcode & Ibv.WC_RECV) == 0) {
      sink.sent(token);
    } else {
      sink.received(
          token,
          queuePairOf(device, wc),
          opcode == Ibv.WC_RECV_RDMA_WITH_IMM ? Opcode.RECEIVE_WRITE : Opcode.RECEIVE,
          Raw.getInt(wc + IbvWc.BYTE_LEN),
          (Raw.getInt(wc + IbvWc.WC_FLAGS) & Ibv.WC_WITH_IMM) == 0
              ? Completions.NO_IMMEDIATE
              : Integer.toUnsignedLong(Integer.reverseBytes(Raw.getInt(wc + IbvWc.IMM_DATA))));
    }
  }

  private static int queuePairOf(OpenDevice device, long wc) {
    return device.numbers.toManagers(Raw.getInt(wc + IbvWc.QP_NUM));
  }

  private static Status statusOf(int status) {
    return switch (status) {
      case Ibv.WC_WR_FLUSH_ERR -> Status.FLUSHED;
      case Ibv.WC_LOC_LEN_ERR -> Status.LOCAL_LENGTH_ERROR;
      case Ibv.WC_LOC_PROT_ERR, Ibv.WC_LOC_ACCESS_ERR -> Status.LOCAL_PROTECTION_ERROR;
      case Ibv.WC_LOC_QP_OP_ERR -> Status.LOCAL_OPERATION_ERROR;
      case Ibv.WC_REM_ACCESS_ERR -> Status.REMOTE_ACCESS_ERROR;
      case Ibv.WC_REM_INV_REQ_ERR -> Status.REMOTE_INVALID_REQUEST;
      case Ibv.WC_REM_OP_ERR, Ibv.WC_REM_ABORT_ERR -> Status.REMOTE_OPERATION_ERROR;
      case Ibv.WC_BAD_RESP_ERR -> Status.BAD_RESPONSE;
      case Ibv.WC_RETRY_EXC_ERR, Ibv.WC_RESP_TIMEOUT_ERR -> Status.RETRIES_EXCEEDED;
      case Ibv.WC_RNR_RETRY_EXC_ERR -> Status.RECEIVER_NOT_READY;
      default -> Status.DEVICE_ERROR;
    };
  }

  private static int descriptor(long channel) {
    return Raw.getInt(channel + IbvCompChannel.FD);
  }
}
