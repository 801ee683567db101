package org.hotverbs.ibverbs;

import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvAsyncEvent;
import org.hotverbs.ibverbs.abi.IbvQp;
import org.hotverbs.spi.EventSink;

/** Turns a device's asynchronous events into calls of an {@link EventSink}. */
final class AsyncEvents {
  private AsyncEvents() {}

  static void drain(OpenDevice device, EventSink sink, Runnable wakeup) {
    try (Scratch event = new Scratch(IbvAsyncEvent.SIZEOF)) {
      while (true) {
        int result = device.verbs.getAsyncEvent.system(device.context, event.address(), 0);
        if (result == -Errno.EAGAIN) {
          Poller.whenReadable(device.eventDescriptor(), wakeup);
          return;
        } else if (result == 0) {
          // Before the sink runs: it may destroy a queue, which waits for the acknowledgement.
          device.verbs.ackAsyncEvent.call(event.address());
          report(
              device,
              Raw.getInt(event.address() + IbvAsyncEvent.EVENT_TYPE),
              Raw.getLong(event.address() + IbvAsyncEvent.ELEMENT),
              sink);
        } else if (result != -Errno.EINTR) {
          sink.deviceFailed("the device's events can no longer be read: " + Errno.describe(result));
          return;
        }
      }
    }
  }

  private static void report(OpenDevice device, int type, long element, EventSink sink) {
    switch (type) {
      case Ibv.EVENT_PORT_ACTIVE,
          Ibv.EVENT_PORT_ERR,
          Ibv.EVENT_GID_CHANGE,
          Ibv.EVENT_LID_CHANGE,
          Ibv.EVENT_PKEY_CHANGE,
          Ibv.EVENT_SM_CHANGE,
          Ibv.EVENT_CLIENT_REREGISTER ->
          sink.portChanged((int) element);
      case Ibv.EVENT_QP_FATAL ->
          failQueuePair(
              device, element, "the device reported a fatal error on the queue pair", sink);
      case Ibv.EVENT_QP_REQ_ERR ->
          failQueuePair(device, element, "the peer sent an invalid request", sink);
      case Ibv.EVENT_QP_ACCESS_ERR ->
          failQueuePair(
              device,
              element,
              "the peer used a key, range or access right that no open region allows",
              sink);
      case Ibv.EVENT_CQ_ERR ->
          failUsers(device, element, "the device reported an error on its completion queue", sink);
      case Ibv.EVENT_SRQ_ERR ->
          failUsers(
              device, element, "the device reported an error on its shared receive queue", sink);
      case Ibv.EVENT_DEVICE_FATAL ->
          sink.deviceFailed(
              "the device reported a fatal error, or is being removed; see the kernel's log");
      default -> {}
    }
  }

  private static void failQueuePair(OpenDevice device, long qp, String cause, EventSink sink) {
    // The event may be older than a reset, after which the queue pair is healthy again.
    if (Transitions.state(device, qp) == Ibv.QPS_ERR) {
      sink.queuePairFailed(Raw.getInt(qp + IbvQp.QP_NUM), cause);
    }
  }

  private static void failUsers(OpenDevice device, long queue, String cause, EventSink sink) {
    for (int number : QueuePairs.numbersUsing(device, queue)) {
      sink.queuePairFailed(number, cause);
    }
  }
}
