package org.hotverbs.benchmarks.loops;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.jspecify.annotations.Nullable;

/**
 * One process of the row for blocking request loops, on channels or, if its argument is {@code
 * socket}, on sockets. Each connection has a thread at both ends, as a JDBC pool has. It reads
 * commands by line, answers each with {@code NUMBER done}, and ends with its input.
 */
@SuppressWarnings("SystemOut")
public final class Peer {
  private static final int LOOPS = 8;
  private static final int BYTES = 64;
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final LongAdder calls = new LongAdder();
  private final @Nullable Endpoint endpoint;
  private volatile @Nullable Exception failure;

  private Peer(boolean sockets) {
    endpoint =
        sockets
            ? null
            : Endpoint.open(
                DeviceManager.open(Settings.of(Map.of())), ChannelOptions.builder().build());
  }

  public static void main(String[] arguments) {
    try (Scanner in = new Scanner(System.in, StandardCharsets.UTF_8)) {
      Peer peer = new Peer(arguments[0].equals("socket"));
      while (in.hasNext()) {
        System.out.println(
            switch (in.next()) {
                  case "serve" -> peer.serve();
                  case "call" -> peer.call(in.nextInt());
                  default -> peer.rate(Duration.ofSeconds(in.nextInt()));
                }
                + " done");
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      e.printStackTrace(System.out);
    }
    Runtime.getRuntime().halt(0);
  }

  private int serve() throws IOException {
    if (endpoint != null) {
      Listener listener = endpoint.listen(0);
      start(() -> listener.accept(PATIENCE).stream(PATIENCE), false);
      return listener.address().getPort();
    }
    ServerSocketChannel listener =
        ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
    start(() -> listener.accept().setOption(StandardSocketOptions.TCP_NODELAY, true), false);
    return listener.socket().getLocalPort();
  }

  /** Starts the loops, and returns their count. */
  private int call(int port) {
    InetSocketAddress server = new InetSocketAddress(LOOPBACK, port);
    start(
        () ->
            endpoint != null
                ? endpoint.connect(server).stream(PATIENCE)
                : SocketChannel.open(server).setOption(StandardSocketOptions.TCP_NODELAY, true),
        true);
    return LOOPS;
  }

  /** Returns the calls a second of all loops. */
  private double rate(Duration time) throws InterruptedException {
    long before = calls.sum();
    long start = System.nanoTime();
    Thread.sleep(time.toMillis());
    if (failure != null) {
      throw new IllegalStateException(failure);
    }
    return (double) (calls.sum() - before) * 1e9 / (double) (System.nanoTime() - start);
  }

  private void start(Callable<ByteChannel> connect, boolean asks) {
    for (int i = 0; i < LOOPS; i++) {
      threads.execute(
          () -> {
            try (ByteChannel connection = connect.call()) {
              exchange(connection, asks);
            } catch (Exception e) {
              failure = e;
            }
          });
    }
  }

  private void exchange(ByteChannel connection, boolean asks) throws IOException {
    ByteBuffer message = ByteBuffer.allocateDirect(BYTES);
    if (asks) {
      connection.write(message);
    }
    while (true) {
      for (message.clear(); message.hasRemaining(); ) {
        if (connection.read(message) < 0) {
          throw new EOFException();
        }
      }
      calls.increment();
      connection.write(message.flip());
    }
  }
}
