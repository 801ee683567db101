package org.hotverbs.ffi;

/**
 * Lets one thread at a time sleep until a descriptor is readable, a time passes or another thread
 * wakes it. It costs one descriptor, an eventfd. Sleeping and waking allocate nothing.
 */
public final class PollWaiter implements AutoCloseable {
  private static final CallSite PPOLL = SharedLibrary.libc().function("ppoll");
  private static final CallSite EVENTFD = SharedLibrary.libc().function("eventfd");
  private static final CallSite POLL = SharedLibrary.libc().function("poll");
  private static final CallSite EVENTFD_READ = SharedLibrary.libc().function("eventfd_read");
  private static final CallSite EVENTFD_WRITE = SharedLibrary.libc().function("eventfd_write");

  // Two struct pollfd, a struct timespec and the eventfd's counter.
  private static final int WATCHED = 0;
  private static final int OWN = 8;
  private static final int EVENTS = 4;
  private static final int RETURNED_EVENTS = 6;
  private static final int SECONDS = 16;
  private static final int NANOS = 24;
  private static final int COUNTER = 32;
  private static final int BYTES = 40;

  private static final int POLLIN = 1;
  private static final int NONBLOCK_AND_CLOEXEC = 0x800 | 0x80000;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private final Holdings holdings = Holdings.create();
  private final long memory;
  private final int eventfd;
  private boolean closed;

  /** Makes a waiter, or throws an {@code RdmaException} if no descriptor can be had. */
  public PollWaiter() {
    try {
      memory = holdings.allocate(BYTES);
      eventfd =
          holdings.holdDescriptor(
              Errno.check("eventfd", EVENTFD.system(0, NONBLOCK_AND_CLOEXEC, 0)));
    } catch (RuntimeException | Error e) {
      holdings.close();
      throw e;
    }
    Raw.putInt(memory + OWN, eventfd);
    Raw.putShort(memory + OWN + EVENTS, POLLIN);
    Raw.putShort(memory + WATCHED + EVENTS, POLLIN);
  }

  /** Returns whether a descriptor is readable or broken. It overwrites eight bytes of scratch. */
  public static boolean isReady(int descriptor, long scratch) {
    Raw.putInt(scratch, descriptor);
    Raw.putShort(scratch + EVENTS, POLLIN);
    return (int) POLL.call(scratch, 1, 0) > 0;
  }

  /** Sleeps; now and then it returns early. An interrupt does not end it. */
  public void await(int descriptor, long nanos) {
    Raw.putInt(memory + WATCHED, descriptor);
    Raw.putLong(memory + SECONDS, nanos / NANOS_PER_SECOND);
    Raw.putLong(memory + NANOS, nanos % NANOS_PER_SECOND);
    if ((int) PPOLL.call(memory, 2, memory + SECONDS, 0) > 0
        && Raw.getShort(memory + OWN + RETURNED_EVENTS) != 0) {
      EVENTFD_READ.call(eventfd, memory + COUNTER);
    }
  }

  /** Ends the current or else the next sleep. Any thread may call it, also after a close. */
  public synchronized void wakeup() {
    if (!closed) {
      EVENTFD_WRITE.call(eventfd, 1);
    }
  }

  /** Frees the descriptor. No thread may be in {@link #await}, or call it later. */
  @Override
  public synchronized void close() {
    closed = true;
    holdings.close();
  }
}
