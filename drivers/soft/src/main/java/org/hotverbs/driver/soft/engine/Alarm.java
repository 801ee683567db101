package org.hotverbs.driver.soft.engine;

import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.roce.Timers;
import org.hotverbs.driver.soft.shm.PeerWatch;
import org.hotverbs.driver.soft.udp.Libc;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/**
 * What the progress thread sleeps on: an epoll set of a timerfd, the {@link PeerWatch} and, at
 * times, the socket. Other threads can so move the end of its sleep, and take the socket from it,
 * without waking it. Used under the engine's lock.
 */
final class Alarm {
  // A struct itimerspec, whose interval stays 0, and a struct epoll_event.
  private static final int SECONDS = 16;
  private static final int NANOS = 24;
  private static final int EVENT = 32;
  private static final int BYTES = 48;

  private static final int CLOCK_MONOTONIC = 1;
  private static final int EPOLL_CTL_DEL = 2;
  private static final int EPOLLIN = 1;
  private static final int NONE = -1;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  final int descriptor;
  private final int timer;
  private final long memory;
  private long time = Timers.NEVER;
  private int socket = NONE;

  Alarm(Holdings holdings, PeerWatch peers) {
    memory = holdings.allocate(BYTES);
    Raw.putInt(memory + EVENT, EPOLLIN);
    descriptor =
        holdings.holdDescriptor(
            Errno.check("epoll_create1", Libc.EPOLL_CREATE.system(Libc.EPOLL_CLOEXEC, 0, 0)));
    timer =
        holdings.holdDescriptor(
            Errno.check(
                "timerfd_create",
                Libc.TIMERFD_CREATE.system(CLOCK_MONOTONIC, Libc.NONBLOCK_AND_CLOEXEC, 0)));
    add(timer);
    add(peers.descriptor);
  }

  private void add(int source) {
    Errno.check(
        "epoll_ctl",
        Libc.EPOLL_CTL.system(descriptor, Libc.EPOLL_CTL_ADD, source, memory + EVENT, 0, 0));
  }

  long time() {
    return time;
  }

  /** Sets the time at which it rings, which may be {@link Timers#NEVER}. */
  void set(long when, long now) {
    if (when == Timers.NEVER && time == Timers.NEVER) {
      return;
    }
    time = when;
    long nanos = when == Timers.NEVER ? 0 : Math.max(1, when - now);
    store(memory, SECONDS, nanos / NANOS_PER_SECOND);
    store(memory, NANOS, nanos % NANOS_PER_SECOND);
    Libc.TIMERFD_SETTIME.call(timer, 0, memory, 0);
  }

  /** Has it ring for packets too; returns false if the kernel has no memory for that. */
  boolean watch(int deviceSocket) {
    if (socket == NONE
        && (int) Libc.EPOLL_CTL.call(descriptor, Libc.EPOLL_CTL_ADD, deviceSocket, memory + EVENT)
            == 0) {
      socket = deviceSocket;
    }
    return socket != NONE;
  }

  void ignoreSocket() {
    if (socket != NONE) {
      Libc.EPOLL_CTL.call(descriptor, EPOLL_CTL_DEL, socket, memory + EVENT);
      socket = NONE;
    }
  }
}
