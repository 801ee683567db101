package org.hotverbs.daemon;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** Messages between {@code attach} and the daemon: a kind, a 32-bit length and the bytes. */
final class Wire implements AutoCloseable {
  /** The order is that of the wire. */
  enum Kind {
    REQUEST,
    INPUT,
    SIZE,
    OUT,
    ERR,
    EXIT
  }

  record Message(Kind kind, ByteBuffer body) {}

  static final int MAX_BYTES = 4 << 20;

  private final SocketChannel channel;

  Wire(SocketChannel channel) {
    this.channel = channel;
  }

  Message read() throws IOException {
    ByteBuffer head = readFully(1 + Integer.BYTES);
    int kind = head.get();
    int length = head.getInt();
    if (kind < 0 || kind >= Kind.values().length || length < 0 || length > MAX_BYTES) {
      throw new IOException("the other end is not Hotverbs, or sent more than 4 MiB");
    }
    return new Message(Kind.values()[kind], readFully(length));
  }

  synchronized void write(Message message) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(1 + Integer.BYTES + message.body().remaining());
    bytes
        .put((byte) message.kind().ordinal())
        .putInt(message.body().remaining())
        .put(message.body())
        .flip();
    while (bytes.hasRemaining()) {
      channel.write(bytes);
    }
  }

  static Message numbers(Kind kind, int... numbers) {
    ByteBuffer body = ByteBuffer.allocate(numbers.length * Integer.BYTES);
    body.asIntBuffer().put(numbers);
    return new Message(kind, body);
  }

  private ByteBuffer readFully(int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    while (bytes.hasRemaining()) {
      if (channel.read(bytes) < 0) {
        throw new EOFException("the other end hung up");
      }
    }
    return bytes.flip();
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
