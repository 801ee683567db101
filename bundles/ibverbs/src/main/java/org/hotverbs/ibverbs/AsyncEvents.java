package org.hotverbs.ibverbs;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvAsyncEvent;
import org.hotverbs.ibverbs.abi.IbvQp;
import org.hotverbs.spi.EventSink;
import org.jspecify.annotations.Nullable;

/** Turns a device's asynchronous events into calls of an {@link EventSink}. */
final class AsyncEvents {
  private static final Duration LAST_WQE_PATIENCE = Duration.ofMillis(250);
  private static final int POLLFD_BYTES = 8;
  private static final int POLLFD_EVENTS = 4;
  private static final int POLLIN = 1;

  private final Queue<Consumer<EventSink>> untold = new ArrayDeque<>();
  private @Nullable EventSink sink;
  // Set by a wait in vain, so that a device that sends no such event does not hold up every close.
  private boolean lastWqeUnlikely;

  void drain(OpenDevice device, EventSink newSink, Runnable wakeup) {
    sink = newSink;
    while (!untold.isEmpty()) {
      untold.remove().accept(newSink);
    }
    if (readAll(device)) {
      Poller.whenReadable(device.eventDescriptor(), wakeup);
    }
  }

  /**
   * Waits until an {@code ibv_qp} in the error state has completed the last receive that it took
   * from its shared queue. A reset or a destroy before that would lose the receive. Other events
   * are reported meanwhile.
   */
  void awaitLastWqe(OpenDevice device, long qp) {
    long end = System.nanoTime() + LAST_WQE_PATIENCE.toNanos();
    while (true) {
      long left = end - System.nanoTime();
      if (!readAll(device) || hasReachedLastWqe(qp) || lastWqeUnlikely) {
        return;
      }
      if (left <= 0) {
        lastWqeUnlikely = true;
        device.warnOnce(
            "no LAST_WQE_REACHED came within "
                + LAST_WQE_PATIENCE.toMillis()
                + " ms; a shared receive that a queue pair is filling as it stops may complete only when the shared queue is closed");
        return;
      }
      try (Scratch poll = new Scratch(POLLFD_BYTES)) {
        Raw.putInt(poll.address(), device.eventDescriptor());
        Raw.putShort(poll.address() + POLLFD_EVENTS, POLLIN);
        SharedLibrary.libc()
            .function("poll")
            .call(poll.address(), 1, Duration.ofNanos(left).toMillis() + 1);
      }
    }
  }

  /** The mark is in the {@code ibv_qp}'s field for its user, where it outlives the session. */
  static void setReachedLastWqe(long qp, boolean reached) {
    Raw.putLong(qp + IbvQp.QP_CONTEXT, reached ? 1 : 0);
  }

  private static boolean hasReachedLastWqe(long qp) {
    return Raw.getLong(qp + IbvQp.QP_CONTEXT) != 0;
  }

  /** Returns false if no more events can be read. */
  private boolean readAll(OpenDevice device) {
    try (Scratch event = new Scratch(IbvAsyncEvent.SIZEOF)) {
      while (true) {
        int result = device.verbs.getAsyncEvent.system(device.context, event.address(), 0);
        if (result == -Errno.EAGAIN) {
          return true;
        } else if (result == 0) {
          // Before the sink runs: it may destroy a queue, which waits for the acknowledgement.
          device.verbs.ackAsyncEvent.call(event.address());
          report(
              device,
              Raw.getInt(event.address() + IbvAsyncEvent.EVENT_TYPE),
              Raw.getLong(event.address() + IbvAsyncEvent.ELEMENT));
        } else if (result != -Errno.EINTR) {
          failDevice("the device's events can no longer be read: " + Errno.describe(result));
          return false;
        }
      }
    }
  }

  private void report(OpenDevice device, int type, long element) {
    switch (type) {
      case Ibv.EVENT_PORT_ACTIVE,
          Ibv.EVENT_PORT_ERR,
          Ibv.EVENT_GID_CHANGE,
          Ibv.EVENT_LID_CHANGE,
          Ibv.EVENT_PKEY_CHANGE,
          Ibv.EVENT_SM_CHANGE,
          Ibv.EVENT_CLIENT_REREGISTER ->
          tell(to -> to.portChanged((int) element));
      case Ibv.EVENT_QP_FATAL ->
          failQueuePair(device, element, "the device reported a fatal error on the queue pair");
      case Ibv.EVENT_QP_REQ_ERR ->
          failQueuePair(device, element, "the peer sent an invalid request");
      case Ibv.EVENT_QP_ACCESS_ERR ->
          failQueuePair(
              device,
              element,
              "the peer used a key, range or access right that no open region allows");
      case Ibv.EVENT_QP_LAST_WQE_REACHED -> {
        lastWqeUnlikely = false;
        setReachedLastWqe(element, isInError(device, element));
      }
      case Ibv.EVENT_CQ_ERR ->
          failUsers(device, element, "the device reported an error on its completion queue");
      case Ibv.EVENT_SRQ_ERR ->
          failUsers(device, element, "the device reported an error on its shared receive queue");
      case Ibv.EVENT_DEVICE_FATAL ->
          failDevice(
              "the device reported a fatal error, or is being removed; see the kernel's log");
      default -> {}
    }
  }

  private void failDevice(String cause) {
    lastWqeUnlikely = true;
    tell(to -> to.deviceFailed(cause));
  }

  private void failQueuePair(OpenDevice device, long qp, String cause) {
    if (isInError(device, qp)) {
      failUsers(device, qp, cause);
    }
  }

  /** An event may be older than a reset, after which the queue pair is healthy again. */
  private static boolean isInError(OpenDevice device, long qp) {
    return Transitions.state(device, qp) == Ibv.QPS_ERR;
  }

  private void failUsers(OpenDevice device, long queue, String cause) {
    for (int number : QueuePairs.numbersUsing(device, queue)) {
      tell(to -> to.queuePairFailed(number, cause));
    }
  }

  /** Just after a swap, the manager has not yet given this session a sink. */
  private void tell(Consumer<EventSink> news) {
    if (sink == null) {
      untold.add(news);
    } else {
      news.accept(sink);
    }
  }
}
