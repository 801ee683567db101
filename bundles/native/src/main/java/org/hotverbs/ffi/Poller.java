package org.hotverbs.ffi;

import java.util.Arrays;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * Waits on descriptors for the whole process, so that no thread has to wait in a driver's frame.
 * Its thread runs only while something is watched; see {@link Holdings#watch}. Thread-safe.
 */
public final class Poller {
  private static final System.Logger LOG = System.getLogger(Poller.class.getName());

  private static final int O_NONBLOCK = 0x800;
  private static final int O_CLOEXEC = 0x80000;
  private static final int F_GETFL = 3;
  private static final int F_SETFL = 4;
  private static final int EPOLL_CTL_ADD = 1;
  private static final int EPOLL_CTL_DEL = 2;
  private static final int EPOLL_CTL_MOD = 3;
  private static final int EPOLLIN = 1;
  private static final int EPOLLONESHOT = 1 << 30;

  // struct epoll_event is packed on x86-64 only.
  private static final int EVENT_DATA = "amd64".equals(System.getProperty("os.arch")) ? 4 : 8;
  private static final int EVENT_BYTES = EVENT_DATA + Long.BYTES;
  private static final int EVENTS_PER_WAIT = 64;

  private static final CallSite FCNTL = SharedLibrary.libc().function("fcntl");
  private static final CallSite EVENTFD = SharedLibrary.libc().function("eventfd");
  private static final CallSite EVENTFD_WRITE = SharedLibrary.libc().function("eventfd_write");
  private static final CallSite EPOLL_CREATE = SharedLibrary.libc().function("epoll_create1");
  private static final CallSite EPOLL_CTL = SharedLibrary.libc().function("epoll_ctl");
  private static final CallSite EPOLL_WAIT = SharedLibrary.libc().function("epoll_wait");

  private static final Runnable UNARMED = () -> {};
  private static final Object LOCK = new Object();
  private static @Nullable Poller running;

  private final int epoll;
  private final int stop;
  // Not direct buffers, which the application may have used up.
  private final Holdings holdings = Holdings.create();
  private final long change;
  private final long events;
  // By descriptor; null where it is not watched.
  private @Nullable Runnable[] wakeups = new Runnable[0];
  private int watched;

  private Poller() {
    try {
      change = holdings.allocate(EVENT_BYTES);
      events = holdings.allocate(EVENTS_PER_WAIT * EVENT_BYTES);
      epoll =
          holdings.holdDescriptor(
              Errno.check("epoll_create1", EPOLL_CREATE.system(O_CLOEXEC, 0, 0)));
      stop = holdings.holdDescriptor(Errno.check("eventfd", EVENTFD.system(0, O_CLOEXEC, 0)));
      Errno.check("epoll_ctl", register(stop, EPOLLIN));
      Threads.daemon("poller", this::run).start();
    } catch (RuntimeException | OutOfMemoryError e) {
      holdings.close();
      throw e instanceof RuntimeException known
          ? known
          : new RdmaException(RdmaException.Kind.EXHAUSTED, "cannot start the poller: " + e);
    }
  }

  /**
   * Runs a quick task once when a watched descriptor is readable or broken, in place of any task
   * given before. The task should be the manager's wake-up: one of a driver's own would keep that
   * driver's classes alive. Does nothing if the descriptor is not watched. A task that runs out of
   * memory is run again.
   */
  public static void whenReadable(int descriptor, Runnable wakeup) {
    synchronized (LOCK) {
      if (running != null && running.watches(descriptor)) {
        running.wakeups[descriptor] = wakeup;
        running.change(EPOLL_CTL_MOD, descriptor, EPOLLIN | EPOLLONESHOT);
      }
    }
  }

  static void watch(int descriptor) {
    int flags = Errno.check("fcntl", FCNTL.system(descriptor, F_GETFL, 0));
    Errno.check("fcntl", FCNTL.system(descriptor, F_SETFL, flags | O_NONBLOCK));
    synchronized (LOCK) {
      Poller poller = running;
      if (poller == null) {
        poller = new Poller();
        running = poller;
      }
      poller.add(descriptor);
    }
  }

  static void forget(int descriptor) {
    synchronized (LOCK) {
      if (running != null && running.watches(descriptor)) {
        running.remove(descriptor);
      }
    }
  }

  private boolean watches(int descriptor) {
    return descriptor < wakeups.length && wakeups[descriptor] != null;
  }

  private void add(int descriptor) {
    if (descriptor >= wakeups.length) {
      wakeups = Arrays.copyOf(wakeups, descriptor * 2 + 1);
    }
    int result = register(descriptor, EPOLLONESHOT);
    if (result < 0) {
      stopIfIdle();
      throw Errno.failure("epoll_ctl", result);
    }
    wakeups[descriptor] = UNARMED;
    watched++;
  }

  private void remove(int descriptor) {
    change(EPOLL_CTL_DEL, descriptor, 0);
    wakeups[descriptor] = null;
    watched--;
    stopIfIdle();
  }

  private void stopIfIdle() {
    if (watched == 0) {
      running = null;
      EVENTFD_WRITE.call(stop, 1);
    }
  }

  private int register(int descriptor, int wanted) {
    return EPOLL_CTL.system(epoll, EPOLL_CTL_ADD, descriptor, event(descriptor, wanted), 0, 0);
  }

  /** Asks for no errno, so that it needs no heap. */
  private void change(int operation, int descriptor, int wanted) {
    EPOLL_CTL.call(epoll, operation, descriptor, event(descriptor, wanted));
  }

  private long event(int descriptor, int wanted) {
    Raw.putInt(change, wanted);
    Raw.putInt(change + EVENT_DATA, descriptor);
    return change;
  }

  private void run() {
    int count = 0;
    int next = 0;
    while (true) {
      try {
        if (next >= count) {
          count = (int) EPOLL_WAIT.call(epoll, events, EVENTS_PER_WAIT, -1);
          next = 0;
        } else {
          int descriptor = Raw.getInt(events + (long) next * EVENT_BYTES + EVENT_DATA);
          if (descriptor == stop) {
            holdings.close();
            return;
          }
          wake(descriptor);
          next++;
        }
      } catch (Throwable outOfMemory) {
        // An event comes only once, so the same one is tried again.
        Threads.pauseBeforeRetry();
      }
    }
  }

  private void wake(int descriptor) {
    Runnable wakeup;
    synchronized (LOCK) {
      wakeup = descriptor < wakeups.length ? wakeups[descriptor] : null;
      if (wakeup == null) {
        return;
      }
      wakeups[descriptor] = UNARMED;
    }
    try {
      wakeup.run();
    } catch (OutOfMemoryError e) {
      synchronized (LOCK) {
        if (wakeups[descriptor] == UNARMED) {
          wakeups[descriptor] = wakeup;
        }
      }
      throw e;
    } catch (Throwable e) {
      Threads.warn(LOG, "a wake-up failed", e);
    }
  }
}
