package org.hotverbs.agent.internal.socket;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * The members of an epoll set that need a look, and the eventfd that wakes its thread for them. No
 * other lock is taken under its monitor, so any thread may add one at any time.
 */
final class Doorbell {
  private static final int ADD = 1;

  /** Each ring is then one event, and nobody has to reset the count. */
  private static final int EDGE_TRIGGERED = 1 << 31;

  private final Queue<EpollSet.Member> due = new ArrayDeque<>();
  private volatile boolean quiet = true;
  private volatile boolean listening;
  private volatile boolean open;
  private int fd = -1;

  /** A process that has run out of descriptors does without, until its next member. */
  synchronized void open(int epoll) {
    open = true;
    try {
      if (fd < 0) {
        fd = Jdk.newEventFd();
        if (Jdk.epollControl(epoll, ADD, fd, Jdk.IN | EDGE_TRIGGERED) != 0) {
          close();
        }
      }
    } catch (IOException noDescriptors) {
      fd = -1;
    }
  }

  boolean isOpen() {
    return open;
  }

  synchronized boolean isDeaf() {
    return open && fd < 0;
  }

  synchronized boolean is(int number) {
    return number == fd;
  }

  boolean isQuiet() {
    return quiet;
  }

  synchronized void add(EpollSet.Member member) {
    if (!member.queued) {
      member.queued = true;
      due.add(member);
      quiet = false;
      ring();
    }
  }

  synchronized int size() {
    return due.size();
  }

  synchronized EpollSet.Member next() {
    EpollSet.Member member = due.remove();
    member.queued = false;
    quiet = due.isEmpty();
    return member;
  }

  /** The set's thread is about to sleep. */
  void listen() {
    listening = true;
    if (!quiet) {
      ring();
    }
  }

  void stopListening() {
    if (listening) {
      listening = false;
    }
  }

  synchronized void close() throws IOException {
    int closing = fd;
    fd = -1;
    if (closing >= 0) {
      Jdk.close(closing);
    }
  }

  private synchronized void ring() {
    if (listening && fd >= 0) {
      listening = false;
      try {
        Jdk.ring(fd);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
