package org.hotverbs.itest.agent;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** An echo on {@code java.net.Socket}. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SocketProgram implements Program {
  @Override
  public void serve(int port) throws IOException {
    ServerSocket listener = new ServerSocket(port, 50, InetAddress.getByName(HOST));
    ExecutorService threads = Executors.newCachedThreadPool();
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            threads.submit(() -> client.getInputStream().transferTo(client.getOutputStream()));
          }
        });
  }

  @Override
  public Callable<?> connect(int port) throws IOException {
    Socket socket = new Socket(HOST, port);
    AtomicInteger next = new AtomicInteger();
    return () -> {
      socket.getOutputStream().write(next.incrementAndGet());
      return Program.expect(next.get() & 255, socket.getInputStream().read());
    };
  }
}
