package org.hotverbs.benchmarks.netty;

import io.netty.channel.EventLoopGroup;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;

/**
 * One process of the Netty rows, on the {@link Transport} that its argument names. It reads
 * commands by line, and answers each with {@code NUMBER done}. It ends with its input.
 */
@SuppressWarnings("SystemOut")
public final class Peer {
  private final Echo echo;
  private final UnaryCalls calls;
  private final Everyday everyday;

  /** Part of a first call, since epoll loads its native library there. */
  private final double groupMillis;

  private Peer(Transport transport) {
    long start = System.nanoTime();
    EventLoopGroup group = transport.newGroup();
    groupMillis = (double) (System.nanoTime() - start) / 1e6;
    echo = new Echo(transport, group);
    calls = new UnaryCalls(transport, group);
    everyday = new Everyday(transport, group);
  }

  public static void main(String[] arguments) {
    try {
      new Peer(Transport.valueOf(arguments[0])).obey();
    } catch (Throwable e) {
      e.printStackTrace(System.out);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private void obey() throws IOException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      System.out.println(answer(line.split(" ", -1)) + " done");
    }
  }

  private double answer(String[] words) throws IOException {
    InetSocketAddress address =
        new InetSocketAddress(
            System.getProperty("server", "127.0.0.1"),
            words.length > 1 ? Integer.parseInt(words[1]) : 0);
    return switch (words[0]) {
      case "serve-echo" -> echo.serve(address);
      case "serve-grpc" -> calls.serve(address);

      case "latency" -> echo.run(address, new PingPong(false));
      case "bandwidth" -> echo.run(address, new Flood(false));
      case "young-latency" -> echo.run(address, new PingPong(true));
      case "young-bandwidth" -> echo.run(address, new Flood(true));
      case "first" -> groupMillis + everyday.oneConnection(address);
      case "short" -> everyday.connectionsPerSecond(address);
      case "prepare" -> everyday.preparePaced(address, Integer.parseInt(words[2]));
      case "paced" -> everyday.pacedMicros();
      case "cpu" -> Everyday.cpuMicros();
      case "grpc" -> calls.blockingRate(address, Integer.parseInt(words[2]));

      default -> throw new IllegalArgumentException("there is no command " + words[0]);
    };
  }
}
