package org.hotverbs.tools.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** Writes and reads a TCP socket, and spins if that does not block. Messages have no header. */
final class SocketMessenger implements Messenger {
  private final SocketChannel socket;
  private final ByteBuffer outbound;
  private final ByteBuffer inbound;
  private final Spinner spinner = new Spinner(Spinner.POLLS_BETWEEN_CHECKS);

  SocketMessenger(SocketChannel socket, int size) {
    this.socket = socket;
    outbound = ByteBuffer.allocateDirect(size);
    inbound = ByteBuffer.allocateDirect(size);
  }

  @Override
  public void send(int length) throws IOException, InterruptedException {
    outbound.clear().limit(length);
    while (outbound.hasRemaining()) {
      moved(socket.write(outbound));
    }
  }

  @Override
  public int receive(int expected) throws IOException, InterruptedException {
    inbound.clear().limit(expected);
    while (inbound.hasRemaining()) {
      int count = socket.read(inbound);
      if (count < 0) {
        return count;
      }
      moved(count);
    }
    return expected;
  }

  private void moved(int bytes) throws InterruptedException {
    if (bytes == 0) {
      spinner.idle();
    } else {
      spinner.reset();
    }
  }
}
