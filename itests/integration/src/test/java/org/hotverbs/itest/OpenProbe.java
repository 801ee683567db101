package org.hotverbs.itest;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;

/** A program that opens Hotverbs, sends a message, and prints its drivers or why it could not. */
public final class OpenProbe {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private OpenProbe() {}

  public static void main(String[] arguments) throws Exception {
    // Twice, since a class that failed to initialise gives its cause only once.
    System.out.println(attempt());
    System.out.println(attempt());
  }

  public static String attempt() throws Exception {
    try (Rdma rdma = Rdma.open()) {
      String drivers =
          ((DeviceManager) rdma).drivers().stream().map(DriverStatus::name).toList().toString();
      if (!Thread.interrupted() && drivers.contains("soft")) {
        send(rdma);
      }
      return "opened with " + drivers;
    } catch (RdmaException e) {
      return e.kind() + ": " + e.getMessage().replace('\n', ' ');
    }
  }

  private static void send(Rdma rdma) throws Exception {
    try (Endpoint endpoint = Endpoint.open(rdma, ChannelOptions.builder().build())) {
      Listener listener =
          endpoint.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      Channel channel = endpoint.connect("127.0.0.1", listener.address().getPort());
      channel.send(ByteBuffer.allocate(8), PATIENCE);
      channel.flush(PATIENCE);
    }
  }
}
