package org.hotverbs.benchmarks.scale;

import java.time.Duration;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;

/** Sends every message back, with futures alone. */
@SuppressWarnings("FutureReturnValueIgnored") // The client counts the echoes that fail to come.
final class EchoServer {
  private static final Duration PATIENCE = Duration.ofHours(1);

  private EchoServer() {}

  /** Serves on loopback until the endpoint closes, and returns the port. */
  static int start(Endpoint endpoint) {
    Listener listener = endpoint.listen(0);
    accept(listener);
    return listener.address().getPort();
  }

  private static void accept(Listener listener) {
    listener
        .acceptAsync(PATIENCE)
        .thenAccept(
            channel -> {
              echo(channel);
              accept(listener);
            });
  }

  private static void echo(Channel channel) {
    channel
        .receiveAsync(PATIENCE)
        .thenAccept(
            message -> {
              if (message != null) {
                channel.sendAsync(message, PATIENCE);
                echo(channel);
              }
            });
  }
}
