package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.Words.store;

import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/** Lets the progress thread sleep until a packet comes, a time passes or another thread rings. */
final class Alarm {
  // Two struct pollfd, a struct timespec and the eventfd's counter.
  private static final int SOCKET = 0;
  private static final int BELL = 8;
  private static final int EVENTS = 4;
  private static final int RETURNED_EVENTS = 6;
  private static final int SECONDS = 16;
  private static final int NANOS = 24;
  private static final int COUNTER = 32;
  private static final int BYTES = 40;
  private static final int POLLIN = 1;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private final long memory;
  private final int bell;
  private boolean closed;

  Alarm(Holdings holdings) {
    memory = holdings.allocate(BYTES);
    bell =
        holdings.holdDescriptor(
            Errno.check("eventfd", Libc.EVENTFD.system(0, Libc.NONBLOCK_AND_CLOEXEC, 0)));
    Raw.putInt(memory + BELL, bell);
    Raw.putShort(memory + BELL + EVENTS, POLLIN);
    Raw.putShort(memory + SOCKET + EVENTS, POLLIN);
  }

  void await(int socket, long nanos) {
    Raw.putInt(memory + SOCKET, socket);
    store(memory, SECONDS, nanos / NANOS_PER_SECOND);
    store(memory, NANOS, nanos % NANOS_PER_SECOND);
    if ((int) Libc.PPOLL.call(memory, 2, memory + SECONDS, 0) > 0
        && Raw.getShort(memory + BELL + RETURNED_EVENTS) != 0) {
      Libc.EVENTFD_READ.call(bell, memory + COUNTER);
    }
  }

  /** Ends the current or the next wait. */
  synchronized void ring() {
    if (!closed) {
      Libc.EVENTFD_WRITE.call(bell, 1);
    }
  }

  /** Rings for the last time, so that the descriptor can be closed. */
  synchronized void close() {
    ring();
    closed = true;
  }
}
