package org.hotverbs.channel;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Passes TCP connections on, keeps what they carried, and can cut them. */
final class Relay implements AutoCloseable {
  private final ServerSocket entrance = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final ByteArrayOutputStream transcript = new ByteArrayOutputStream();

  @SuppressWarnings("FutureReturnValueIgnored") // Its threads end with their sockets.
  Relay(InetSocketAddress target) throws IOException {
    Hosts.inBackground(
        () -> {
          while (true) {
            Socket near = entrance.accept();
            Socket far = new Socket(target.getAddress(), target.getPort());
            sockets.addAll(List.of(near, far));
            Hosts.inBackground(() -> copy(near, far));
            Hosts.inBackground(() -> copy(far, near));
          }
        });
  }

  private void copy(Socket from, Socket to) throws IOException {
    byte[] bytes = new byte[4096];
    for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
      transcript.write(bytes, 0, count);
      to.getOutputStream().write(bytes, 0, count);
    }
  }

  int port() {
    return entrance.getLocalPort();
  }

  String transcript() {
    return transcript.toString(StandardCharsets.ISO_8859_1);
  }

  void reset() throws IOException {
    for (Socket socket : List.copyOf(sockets)) {
      sockets.remove(socket);
      socket.setSoLinger(true, 0);
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    reset();
  }
}
