package org.hotverbs.agent.internal.hook;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import org.hotverbs.agent.internal.socket.Connection;
import org.hotverbs.agent.internal.socket.FileTransfer;
import org.hotverbs.agent.internal.socket.Jdk;
import org.hotverbs.agent.internal.socket.Sockets;

/** The hooks that carry bytes. */
final class DataHooks {
  private DataHooks() {}

  static int read(
      MethodHandle jdk, FileDescriptor fd, ByteBuffer into, long position, Object dispatcher)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null ? (int) jdk.invokeExact(fd, into, position, dispatcher) : own.read(into);
  }

  static long readAll(
      MethodHandle jdk,
      FileDescriptor fd,
      ByteBuffer[] parts,
      int first,
      int count,
      Object dispatcher)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (long) jdk.invokeExact(fd, parts, first, count, dispatcher)
        : own.read(parts, first, count);
  }

  static int readAsync(
      MethodHandle jdk,
      FileDescriptor fd,
      ByteBuffer into,
      long position,
      boolean async,
      Object dispatcher)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (int) jdk.invokeExact(fd, into, position, async, dispatcher)
        : own.read(into);
  }

  static long readAllAsync(
      MethodHandle jdk, FileDescriptor fd, ByteBuffer[] parts, boolean async, Object dispatcher)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (long) jdk.invokeExact(fd, parts, async, dispatcher)
        : own.read(parts, 0, parts.length);
  }

  static int readSocket(
      MethodHandle jdk, Object socket, FileDescriptor fd, byte[] into, int offset, int length)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (int) jdk.invokeExact(socket, fd, into, offset, length)
        : own.read(ByteBuffer.wrap(into, offset, length));
  }

  static int readAdaptor(MethodHandle jdk, Object channel, byte[] into, int offset, int length)
      throws Throwable {
    Connection own = Sockets.connection(Jdk.descriptorOf(channel));
    return own == null
        ? (int) jdk.invokeExact(channel, into, offset, length)
        : own.read(ByteBuffer.wrap(into, offset, length));
  }

  static int write(
      MethodHandle jdk,
      FileDescriptor fd,
      ByteBuffer from,
      long position,
      Object dispatcher,
      SocketChannel channel)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (int) jdk.invokeExact(fd, from, position, dispatcher)
        : (int) write(own, channel, new ByteBuffer[] {from}, 0, 1);
  }

  static long writeAll(
      MethodHandle jdk,
      FileDescriptor fd,
      ByteBuffer[] parts,
      int first,
      int count,
      Object dispatcher,
      SocketChannel channel)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (long) jdk.invokeExact(fd, parts, first, count, dispatcher)
        : write(own, channel, parts, first, count);
  }

  static int writeAsync(
      MethodHandle jdk,
      FileDescriptor fd,
      ByteBuffer from,
      long position,
      boolean async,
      Object dispatcher)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (int) jdk.invokeExact(fd, from, position, async, dispatcher)
        : own.write(from);
  }

  static long writeAllAsync(
      MethodHandle jdk, FileDescriptor fd, ByteBuffer[] parts, boolean async, Object dispatcher)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (long) jdk.invokeExact(fd, parts, async, dispatcher)
        : own.write(parts, 0, parts.length);
  }

  static int writeSocket(
      MethodHandle jdk, Object socket, FileDescriptor fd, byte[] from, int offset, int length)
      throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null
        ? (int) jdk.invokeExact(socket, fd, from, offset, length)
        : own.write(ByteBuffer.wrap(from, offset, length));
  }

  static int writeAdaptor(MethodHandle jdk, Object channel, byte[] from, int offset, int length)
      throws Throwable {
    Connection own = Sockets.connection(Jdk.descriptorOf(channel));
    return own == null
        ? (int) jdk.invokeExact(channel, from, offset, length)
        : own.write(ByteBuffer.wrap(from, offset, length));
  }

  static long transfer(
      MethodHandle jdk, Object file, long position, int count, WritableByteChannel target)
      throws Throwable {
    Connection own =
        Jdk.isSocketChannel(target) ? Sockets.connection(Jdk.descriptorOf(target)) : null;
    return own == null
        ? (long) jdk.invokeExact(file, position, count, target)
        : new FileTransfer(jdk, (FileChannel) file, own, (SocketChannel) target)
            .send(position, count);
  }

  static int available(MethodHandle jdk, FileDescriptor fd) throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null ? (int) jdk.invokeExact(fd) : own.available();
  }

  static int sendUrgent(MethodHandle jdk, FileDescriptor fd, byte data) throws Throwable {
    Connection own = Sockets.connection(fd);
    return own == null || own.prepareForUrgentData()
        ? (int) jdk.invokeExact(fd, data)
        : Jdk.UNAVAILABLE;
  }

  /** The kernel would take all of a blocking channel's bytes, and programs rely on that. */
  private static long write(
      Connection own, SocketChannel channel, ByteBuffer[] parts, int first, int count)
      throws IOException {
    long bytes = own.write(parts, first, count);
    while (bytes > 0 && channel.isBlocking() && channel.isOpen() && own.wantsRoom()) {
      Jdk.park(channel, Jdk.OUT);
      if (channel.isOpen() && own.wantsRoom()) {
        bytes += Math.max(0, own.write(parts, first, count));
      }
    }
    return bytes;
  }
}
