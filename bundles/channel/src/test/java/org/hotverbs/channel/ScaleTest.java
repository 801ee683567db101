package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What must not grow with the number of channels. The benchmark suite takes it to 10,000. */
class ScaleTest extends Hosts {
  private final List<Channel> senders = new ArrayList<>();
  private final List<Channel> echoers = new ArrayList<>();

  private void connectUpTo(int count, InetSocketAddress address) throws Exception {
    while (senders.size() < count) {
      List<CompletableFuture<Channel>> batch =
          Stream.generate(() -> clients.connectAsync(address, null))
              .limit(Math.min(500, count - senders.size()))
              .toList();
      for (CompletableFuture<Channel> connected : batch) {
        senders.add(connected.get());
        echoers.add(listener.accept(SOON));
        echo(echoers.get(echoers.size() - 1));
      }
    }
  }

  private static void echo(Channel channel) {
    var unused =
        channel
            .receiveAsync(Duration.ofDays(1))
            .thenCompose(message -> channel.sendAsync(message, SOON))
            .thenRun(() -> echo(channel));
  }

  private void exchangeOnAll(int rounds) {
    List<CompletableFuture<Void>> answers = new ArrayList<>();
    for (int i = 0; i < rounds * senders.size(); i++) {
      ByteBuffer expected = message(i, 64);
      Channel sender = senders.get(i % senders.size());
      answers.add(sender.receiveAsync(SOON).thenAccept(got -> assertEquals(expected, got)));
      answers.add(sender.sendAsync(expected.duplicate(), SOON));
    }
    answers.forEach(CompletableFuture::join);
  }

  private static Set<Thread> threads() {
    Set<Thread> all = new HashSet<>(Thread.getAllStackTraces().keySet());
    all.removeIf(thread -> !thread.getName().startsWith("hotverbs-channel"));
    return all;
  }

  @Test
  void manyChannelsTakeTheThreadsOfTenAndAllFailOver() throws Exception {
    Set<Thread> ofOtherTests = threads();
    open(options(), options());
    listener = servers.listen(0);
    connectUpTo(10, listener.address());
    exchangeOnAll(5);
    Set<Thread> ofTen = threads();
    connectUpTo(1500, listener.address());
    exchangeOnAll(5);
    assertTrue(ofTen.containsAll(threads()));

    serverHost.remove("soft0");
    exchangeOnAll(1);
    await()
        .atMost(SOON)
        .until(() -> echoers.stream().allMatch(channel -> channel.device().equals("soft1")));

    clients.close();
    servers.close();
    await().until(() -> ofOtherTests.containsAll(threads()));
  }

  @Test
  void idleChannelsShareTheirHeartbeats() throws Exception {
    ChannelOptions.Builder options = options().silenceTimeout(Duration.ofSeconds(2));
    open(options, options);
    listener = servers.listen(0);
    try (Relay relay = new Relay(listener.address())) {
      connectUpTo(30, new InetSocketAddress("127.0.0.1", relay.port()));
      int before = relay.transcript().length();
      // Past the limit, at which a channel that nothing vouches for fails.
      assertFails(TIMEOUT, "no message", () -> senders.get(0).receive(Duration.ofSeconds(3)));
      int heartbeats = (relay.transcript().length() - before) / 3;
      assertTrue(heartbeats > 0 && heartbeats < 3 * senders.size(), "heartbeats=" + heartbeats);
      assertEquals(0, senders.stream().mapToLong(Channel::failovers).sum());
      clients.close();
    }
  }
}
