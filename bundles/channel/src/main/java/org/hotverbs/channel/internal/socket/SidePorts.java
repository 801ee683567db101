package org.hotverbs.channel.internal.socket;

import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;

/**
 * The source ports of side connections. Each follows from the port of the connection to move, and
 * lies above those that Linux hands out. So a server knows which few sockets to hold back for a
 * look, and never delays a client that waits for it to speak first.
 */
final class SidePorts {
  /** A port may be taken, so there are some to try. */
  static final int CHOICES = 3;

  private static final int FIRST = 61_000;
  private static final int COUNT = 65_536 - FIRST;
  private static final int STRIDE = 1511;

  private SidePorts() {}

  static int of(int clientPort, int choice) {
    return FIRST + (clientPort + choice * STRIDE) % COUNT;
  }

  static boolean mayBeSideConnection(SocketChannel accepted) {
    Socket socket = accepted.socket();
    int side = socket.getPort();
    for (int choice = 0; side >= FIRST && choice < CHOICES; choice++) {
      InetSocketAddress server = (InetSocketAddress) socket.getLocalSocketAddress();
      for (int port = Math.floorMod(side - FIRST - choice * STRIDE, COUNT);
          port < 65_536;
          port += COUNT) {
        if (Streams.accepted(server, socket.getInetAddress(), port) != null) {
          return true;
        }
      }
    }
    return false;
  }
}
