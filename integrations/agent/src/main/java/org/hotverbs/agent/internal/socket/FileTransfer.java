package org.hotverbs.agent.internal.socket;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;

/** One call of {@code transferTo}: the kernel's {@code sendfile} while on TCP, and else a copy. */
public final class FileTransfer {
  private static final int PIECE_BYTES = 64 << 10;

  private final MethodHandle sendfile;
  private final FileChannel file;
  private final Connection connection;
  private final SocketChannel target;

  public FileTransfer(
      MethodHandle sendfile, FileChannel file, Connection connection, SocketChannel target) {
    this.sendfile = sendfile;
    this.file = file;
    this.connection = connection;
    this.target = target;
  }

  /** Returns how many bytes were sent. A blocking channel takes all, as it does from the kernel. */
  public long send(long position, int count) throws IOException {
    int sent = 0;
    while (sent < count) {
      long from = position + sent;
      int rest = count - sent;
      long bytes = connection.output().transferFrom(socket -> sendDirectly(from, rest, socket));
      boolean more = target.isBlocking();
      if (bytes < 0 || (bytes == 0 && more)) {
        int piece = Math.min(PIECE_BYTES, rest);
        bytes = copy(from, piece);
        more = bytes == piece;
      }
      sent += (int) bytes;
      if (!more) {
        break;
      }
    }
    return sent;
  }

  /** Returns a negative number if the kernel cannot do it. */
  private long sendDirectly(long position, int count, WritableByteChannel socket)
      throws IOException {
    try {
      return socket instanceof SocketChannel
          ? (long) sendfile.invokeExact((Object) file, position, count, socket)
          : -1;
    } catch (Throwable e) {
      throw Jdk.failure(e);
    }
  }

  private int copy(long position, int count) throws IOException {
    ByteBuffer piece = Jdk.borrowBuffer(count);
    try {
      file.read(piece, position);
      return target.write(piece.flip());
    } finally {
      Jdk.giveBack(piece);
    }
  }
}
