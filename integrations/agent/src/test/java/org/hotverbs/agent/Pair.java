package org.hotverbs.agent;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Two ends of a connection, which has moved if this run moves any. Its server goes on accepting.
 */
final class Pair implements AutoCloseable {
  enum Kind {
    SOCKET,
    CHANNEL
  }

  final Socket client;
  final Socket server;

  private final ServerSocket listener;
  private final BlockingQueue<Socket> accepted = new LinkedBlockingQueue<>();

  Pair(Kind kind) throws Exception {
    listener = kind == Kind.SOCKET ? new ServerSocket() : ServerSocketChannel.open().socket();
    listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    Task.start(
        () -> {
          while (true) {
            accepted.add(listener.accept());
          }
        });
    client = kind == Kind.SOCKET ? new Socket() : SocketChannel.open().socket();
    client.connect(listener.getLocalSocketAddress());
    server = accepted.take();
    client.getOutputStream().write(1);
    assertEquals(1, server.getInputStream().read());
    awaitMove(client.getLocalPort());
  }

  static void awaitMove(int clientPort) {
    if (Wires.MOVES) {
      await()
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofSeconds(40))
          .until(() -> Wires.movedEnds(clientPort) == 2);
    }
  }

  /** Fails unless the traffic so far has left the connection where it was. */
  void assertStillMoved() throws Exception {
    assertEquals(Wires.MOVES ? 2 : 0, Wires.movedEnds(client.getLocalPort()));
  }

  @Override
  public void close() throws IOException {
    client.close();
    server.close();
    listener.close();
    assertEquals(
        List.of(), List.copyOf(accepted), "the program saw a connection that was not its own");
  }
}
