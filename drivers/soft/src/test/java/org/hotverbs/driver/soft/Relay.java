package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Random;

/** A bad network between two loopback ports: it drops, repeats, delays and damages packets. */
final class Relay implements AutoCloseable {
  private final DatagramSocket socket;
  private final Thread thread;

  Relay(int onePort, int otherPort, long seed, int faultPercent) throws IOException {
    socket = new DatagramSocket(0, InetAddress.getByName("127.0.0.1"));
    socket.setReceiveBufferSize(4 << 20);
    thread = new Thread(() -> forward(onePort, otherPort, new Random(seed), faultPercent));
    thread.start();
  }

  int port() {
    return socket.getLocalPort();
  }

  private void forward(int onePort, int otherPort, Random random, int faultPercent) {
    ArrayDeque<DatagramPacket> delayed = new ArrayDeque<>();
    byte[] buffer = new byte[8192];
    try {
      while (true) {
        DatagramPacket in = new DatagramPacket(buffer, buffer.length);
        socket.receive(in);
        int to = in.getPort() == onePort ? otherPort : onePort;
        byte[] bytes =
            Datagrams.sealed(
                Arrays.copyOf(buffer, in.getLength()), port(), to, random.nextInt(1 << 16));
        DatagramPacket out = new DatagramPacket(bytes, bytes.length, in.getAddress(), to);
        switch (random.nextInt(100) / faultPercent) {
          case 0 -> {}
          case 1 -> delayed.add(out);
          case 2 -> {
            socket.send(out);
            delayed.add(out);
          }
          case 3 -> {
            bytes[bytes.length - 5] ^= 1;
            socket.send(out);
          }
          default -> socket.send(out);
        }
        if (!delayed.isEmpty() && random.nextInt(4) == 0) {
          socket.send(delayed.remove());
        }
      }
    } catch (IOException e) {
      if (!socket.isClosed()) {
        throw new UncheckedIOException(e);
      }
    }
  }

  @Override
  public void close() {
    socket.close();
    assertDoesNotThrow(() -> thread.join());
  }
}
