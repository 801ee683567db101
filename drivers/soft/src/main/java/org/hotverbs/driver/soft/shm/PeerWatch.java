package org.hotverbs.driver.soft.shm;

import org.hotverbs.driver.soft.udp.Libc;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/**
 * An epoll set of the Unix sockets that go with shared rings. It tells of what no {@link Signals}
 * do: a peer that was killed, one that called and offered nothing, or an offer whose signal was
 * lost. Each event is told once, so that one which cannot be served keeps no thread awake.
 */
public final class PeerWatch {
  private static final int EPOLLIN_AND_EDGES = 1 | 1 << 31;

  /** The larger of the two architectures' struct epoll_event. */
  private static final int EVENT_BYTES = 16;

  private static final int MAX_EVENTS = 2 * Attachments.MAX_RINGS + 1;

  /** It is readable while there is news. */
  public final int descriptor;

  private final long events;

  public PeerWatch(Holdings buffers) {
    events = buffers.allocate(MAX_EVENTS * EVENT_BYTES);
    descriptor =
        buffers.holdDescriptor(
            Errno.check("epoll_create1", Libc.EPOLL_CREATE.system(Libc.EPOLL_CLOEXEC, 0, 0)));
  }

  /**
   * Watches a socket until it is closed. Where the kernel refuses, it is watched already, or is
   * left to the next signal.
   */
  public void add(int socket) {
    Raw.putInt(events, EPOLLIN_AND_EDGES);
    Libc.EPOLL_CTL.call(descriptor, Libc.EPOLL_CTL_ADD, socket, events);
  }

  /** Says whether anything has happened since the last call. */
  boolean takeNews() {
    return (int) Libc.EPOLL_WAIT.call(descriptor, events, MAX_EVENTS, 0) > 0;
  }
}
