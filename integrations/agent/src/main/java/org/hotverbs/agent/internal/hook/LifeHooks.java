package org.hotverbs.agent.internal.hook;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import org.hotverbs.agent.internal.socket.Connection;
import org.hotverbs.agent.internal.socket.Listener;
import org.hotverbs.agent.internal.socket.Sockets;
import org.hotverbs.agent.internal.socket.Watched;
import org.jspecify.annotations.Nullable;

/** The hooks that open, set up and close sockets. */
final class LifeHooks {
  private static final int SHUT_RD = 0;

  private LifeHooks() {}

  static void bind(MethodHandle jdk, FileDescriptor fd, InetAddress address, int port)
      throws Throwable {
    jdk.invokeExact(fd, address, port);
    Sockets.bound(fd, port);
  }

  static void bindChannel(
      MethodHandle jdk, ProtocolFamily family, FileDescriptor fd, InetAddress address, int port)
      throws Throwable {
    jdk.invokeExact(family, fd, address, port);
    Sockets.bound(fd, port);
  }

  static void listen(MethodHandle jdk, FileDescriptor fd, int backlog) throws Throwable {
    jdk.invokeExact(fd, backlog);
    Sockets.listening(fd);
  }

  static int accept(
      MethodHandle jdk, FileDescriptor fd, FileDescriptor accepted, InetSocketAddress[] peer)
      throws Throwable {
    return Sockets.get(fd) instanceof Listener own
        ? own.accept(accepted, peer)
        : (int) jdk.invokeExact(fd, accepted, peer);
  }

  static int connect(MethodHandle jdk, FileDescriptor fd, InetAddress address, int port)
      throws Throwable {
    Sockets.connecting(fd, new InetSocketAddress(address, port));
    return (int) jdk.invokeExact(fd, address, port);
  }

  static int connectChannel(
      MethodHandle jdk, ProtocolFamily family, FileDescriptor fd, SocketAddress server)
      throws Throwable {
    Sockets.connecting(fd, (InetSocketAddress) server);
    return (int) jdk.invokeExact(family, fd, server);
  }

  static void setOption(MethodHandle jdk, FileDescriptor fd, SocketOption<?> option, Object value)
      throws Throwable {
    if (!setLinger(fd, option, value)) {
      jdk.invokeExact(fd, option, value);
    }
  }

  static void setFamilyOption(
      MethodHandle jdk,
      FileDescriptor fd,
      ProtocolFamily family,
      SocketOption<?> option,
      Object value)
      throws Throwable {
    if (!setLinger(fd, option, value)) {
      jdk.invokeExact(fd, family, option, value);
    }
  }

  static Object getOption(MethodHandle jdk, FileDescriptor fd, SocketOption<?> option)
      throws Throwable {
    Connection own = lingering(fd, option);
    return own == null ? (Object) jdk.invokeExact(fd, option) : (Object) own.linger();
  }

  static Object getFamilyOption(
      MethodHandle jdk, FileDescriptor fd, ProtocolFamily family, SocketOption<?> option)
      throws Throwable {
    Connection own = lingering(fd, option);
    return own == null ? (Object) jdk.invokeExact(fd, family, option) : (Object) own.linger();
  }

  static void configureBlocking(MethodHandle jdk, FileDescriptor fd, boolean blocking)
      throws Throwable {
    Watched own = Sockets.get(fd);
    if (own == null) {
      jdk.invokeExact(fd, blocking);
    } else {
      own.setBlocking(blocking);
    }
  }

  static void shutdown(MethodHandle jdk, FileDescriptor fd, int how) throws Throwable {
    Connection own = Sockets.connection(fd);
    if (own == null) {
      jdk.invokeExact(fd, how);
    } else if (how == SHUT_RD) {
      own.shutdownInput();
    } else {
      own.shutdownOutput();
    }
  }

  /** The JDK would put a dead socket in the descriptor's place, which the stream still needs. */
  static void preClose(MethodHandle jdk, Object dispatcher, FileDescriptor fd) throws Throwable {
    if (!beginClose(fd)) {
      jdk.invokeExact(dispatcher, fd);
    }
  }

  static void preClose(
      MethodHandle jdk, Object dispatcher, FileDescriptor fd, long reader, long writer)
      throws Throwable {
    if (!beginClose(fd)) {
      jdk.invokeExact(dispatcher, fd, reader, writer);
    }
  }

  static void close(MethodHandle jdk, Object dispatcher, FileDescriptor fd) throws Throwable {
    if (Sockets.release(fd)) {
      jdk.invokeExact(dispatcher, fd);
    }
  }

  private static boolean beginClose(FileDescriptor fd) {
    Watched own = Sockets.get(fd);
    return own != null && own.beginClose();
  }

  private static boolean setLinger(
      FileDescriptor fd, SocketOption<?> option, @Nullable Object value) throws IOException {
    Connection own = lingering(fd, option);
    if (own != null && value instanceof Integer seconds) {
      own.setLinger(seconds);
      return true;
    }
    return false;
  }

  /** A stream in use sets this option for its own ends, and keeps the program's value. */
  private static @Nullable Connection lingering(FileDescriptor fd, SocketOption<?> option) {
    Connection own = StandardSocketOptions.SO_LINGER.equals(option) ? Sockets.connection(fd) : null;
    return own != null && own.isInUse() ? own : null;
  }
}
