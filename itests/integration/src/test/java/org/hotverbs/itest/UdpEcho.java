package org.hotverbs.itest;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.rdma.Rdma;

/**
 * Echoes on a channel that demands soft0; with a port, it is the client. It runs until it is
 * killed.
 */
final class UdpEcho {
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private UdpEcho() {}

  public static void main(String[] arguments) throws InterruptedException {
    try (Rdma manager = Rdma.open();
        Endpoint endpoint =
            Endpoint.open(manager, ChannelOptions.builder().devices("soft0").build())) {
      Channel channel;
      if (arguments.length == 0) {
        Listener listener = endpoint.listen(0);
        System.out.println("port " + listener.address().getPort() + ".");
        channel = listener.accept(PATIENCE);
      } else {
        channel = endpoint.connect("127.0.0.1", Integer.parseInt(arguments[0]));
        channel.send(ByteBuffer.allocate(64), PATIENCE);
        System.out.println("connected.");
      }
      while (true) {
        channel.send(channel.receive(PATIENCE), PATIENCE);
      }
    }
  }
}
