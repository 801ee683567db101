package org.hotverbs.agent.internal.hook;

import java.io.FileDescriptor;
import java.lang.invoke.MethodHandle;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.hotverbs.agent.internal.socket.EpollSet;
import org.hotverbs.agent.internal.socket.Sockets;
import org.hotverbs.agent.internal.socket.Watched;

/** The hooks where threads and selectors wait. The JDK tries its call again after each return. */
final class WaitHooks {
  private WaitHooks() {}

  static int poll(MethodHandle jdk, FileDescriptor fd, int event, long millis) throws Throwable {
    Watched own = Sockets.get(fd);
    if (own == null || !own.isTaken()) {
      return (int) jdk.invokeExact(fd, event, millis);
    }
    own.await(event, millis < 0 ? 0 : Math.max(1, TimeUnit.MILLISECONDS.toNanos(millis)), null);
    return event;
  }

  static void pollVirtual(MethodHandle jdk, int fd, int event, long nanos, BooleanSupplier isOpen)
      throws Throwable {
    Watched own = Sockets.get(fd);
    if (own == null || !own.isTaken()) {
      jdk.invokeExact(fd, event, nanos, isOpen);
    } else {
      own.await(event, nanos, isOpen);
    }
  }

  /** JDK 21 calls this instead of {@code preClose}. */
  static void stopVirtual(MethodHandle jdk, int fd) throws Throwable {
    Watched own = Sockets.get(fd);
    if (own != null) {
      own.beginClose();
    }
    jdk.invokeExact(fd);
  }

  static int epollControl(MethodHandle jdk, int epoll, int operation, int fd, int events)
      throws Throwable {
    return Sockets.isStarted()
        ? EpollSet.of(epoll).control(operation, fd, events)
        : (int) jdk.invokeExact(epoll, operation, fd, events);
  }

  static int epollWait(MethodHandle jdk, int epoll, long events, int most, int millis)
      throws Throwable {
    return Sockets.isStarted()
        ? EpollSet.of(epoll).await(events, most, millis)
        : (int) jdk.invokeExact(epoll, events, most, millis);
  }

  static void epollClose(MethodHandle jdk, int fd) throws Throwable {
    EpollSet.closing(fd);
    jdk.invokeExact(fd);
  }
}
