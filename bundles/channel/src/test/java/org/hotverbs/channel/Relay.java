package org.hotverbs.channel;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/**
 * Passes TCP connections on as a proxy does, keeps what they first carried, and can delay or cut
 * them.
 */
final class Relay implements AutoCloseable {
  private static final int MAX_TRANSCRIPT = 1 << 20;

  /** Where the next connections go. */
  volatile InetSocketAddress target;

  /** How long each byte takes. */
  volatile Duration delay = Duration.ZERO;

  /** Changes what goes from a client to the target. With null, the connection ends there. */
  volatile UnaryOperator<byte[]> tamper = bytes -> bytes;

  final AtomicInteger connections = new AtomicInteger();

  private final ServerSocket entrance = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final ByteArrayOutputStream transcript = new ByteArrayOutputStream();

  @SuppressWarnings("ArrayRecordComponent")
  private record Chunk(byte[] bytes, long due) {}

  @SuppressWarnings("FutureReturnValueIgnored") // Its threads end with their sockets.
  Relay(InetSocketAddress firstTarget) throws IOException {
    target = firstTarget;
    Hosts.inBackground(
        () -> {
          while (true) {
            join(entrance.accept());
          }
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void join(Socket near) throws IOException {
    connections.incrementAndGet();
    try {
      Socket far = new Socket(target.getAddress(), target.getPort());
      sockets.addAll(List.of(near, far));
      Hosts.inBackground(() -> copy(near, far, bytes -> tamper.apply(bytes)));
      Hosts.inBackground(() -> copy(far, near, bytes -> bytes));
    } catch (IOException nobodyThere) {
      near.close();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void copy(Socket from, Socket to, UnaryOperator<byte[]> change) throws IOException {
    to.setTcpNoDelay(true);
    BlockingQueue<Chunk> underWay = new LinkedBlockingQueue<>();
    Hosts.inBackground(() -> deliver(underWay, to));
    try {
      byte[] bytes = new byte[65_536];
      for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
        transcript.write(bytes, 0, transcript.size() < MAX_TRANSCRIPT ? count : 0);
        underWay.add(
            new Chunk(
                change.apply(Arrays.copyOf(bytes, count)), System.nanoTime() + delay.toNanos()));
      }
    } finally {
      underWay.add(new Chunk(null, 0));
    }
  }

  private static void deliver(BlockingQueue<Chunk> underWay, Socket to)
      throws IOException, InterruptedException {
    for (Chunk next = underWay.take(); next.bytes != null; next = underWay.take()) {
      TimeUnit.NANOSECONDS.sleep(next.due - System.nanoTime());
      to.getOutputStream().write(next.bytes);
    }
    to.shutdownOutput();
  }

  int port() {
    return entrance.getLocalPort();
  }

  String transcript() {
    return transcript.toString(StandardCharsets.ISO_8859_1);
  }

  void reset() throws IOException {
    cut(true);
  }

  /** Closes its connections in good order, as a proxy does with idle ones. */
  void hangUp() throws IOException {
    cut(false);
  }

  private void cut(boolean reset) throws IOException {
    for (Socket socket : List.copyOf(sockets)) {
      sockets.remove(socket);
      socket.setSoLinger(reset, 0);
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    reset();
  }
}
