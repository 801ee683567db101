package org.hotverbs.agent;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Scanner;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A program that knows nothing of Hotverbs. It reads commands by line, and answers each with one.
 */
@SuppressWarnings("SystemOut")
final class Echo {
  private static Socket socket;

  private Echo() {}

  public static void main(String[] arguments) throws Exception {
    Scanner in = new Scanner(System.in, StandardCharsets.UTF_8);
    while (in.hasNext()) {
      String command = in.next();
      int number = in.nextInt();
      System.out.println(
          "answer "
              + switch (command) {
                case "serve" -> serve();
                case "connect" -> connect(number);
                case "call" -> call(number);
                case "exit" -> writeAndExit(number);
                case "record" -> record();
                default -> throw new IllegalArgumentException(command);
              });
    }
    System.exit(0);
  }

  private static int serve() throws IOException {
    ServerSocket listener = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
    ExecutorService threads = Executors.newCachedThreadPool();
    var unused =
        threads.submit(
            () -> {
              while (true) {
                Socket client = listener.accept();
                var unusedToo = threads.submit(() -> echo(client));
              }
            });
    return listener.getLocalPort();
  }

  private static int connect(int port) throws IOException {
    socket = new Socket("localhost", port);
    return socket.getLocalPort();
  }

  /** Echoes up to a byte of 255, and tells how many bytes follow that. */
  private static int echo(Socket client) throws IOException {
    try (client) {
      InputStream in = client.getInputStream();
      for (int next = in.read(); next >= 0; next = in.read()) {
        if (next == 255) {
          System.out.println("answer " + in.readAllBytes().length);
        } else {
          client.getOutputStream().write(next);
        }
      }
    }
    return 0;
  }

  /** Returns whether the connection has moved after so many calls. */
  private static long call(int calls) throws Exception {
    for (int i = 0; i < calls; i++) {
      socket.getOutputStream().write(i % 255);
      if (socket.getInputStream().read() != i % 255) {
        throw new IOException("a wrong echo");
      }
    }
    return Wires.movedEnds(socket.getLocalPort());
  }

  private static int writeAndExit(int bytes) throws IOException {
    socket.getOutputStream().write(255);
    socket.getOutputStream().write(new byte[bytes]);
    System.exit(0);
    return 0;
  }

  /** The Flight Recorder of JDK 17 has the socket classes rewritten again. */
  private static int record() {
    var recording = new jdk.jfr.Recording();
    recording.enable("jdk.SocketRead");
    recording.start();
    return 0;
  }
}
