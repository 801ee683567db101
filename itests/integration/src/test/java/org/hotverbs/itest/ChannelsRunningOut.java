package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.Memory;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;

/** The shortages as channels meet them. */
final class ChannelsRunningOut extends ShortageScenario {
  private static final Duration SOON = Duration.ofSeconds(30);
  private static final int LARGE = 50_000;

  private final DeviceManager manager =
      DeviceManager.open(
          Settings.of(
              Map.of(
                  Settings.SYSFS,
                  "/nonexistent",
                  Settings.SOFTWARE_DEVICES,
                  "soft0=127.0.0.1:0,soft1=127.0.0.1:0")),
          List.of(new SoftDriver()));
  private final ChannelOptions options = ChannelOptions.builder().timeout(SOON).build();
  private final Endpoint clients = Endpoint.open(manager, options);
  private final Endpoint servers = Endpoint.open(manager, options);
  private final Listener listener = servers.listen(0);
  private final Channel client = clients.connect(listener.address());
  private final Channel server = listener.accept(SOON);

  private ChannelsRunningOut() throws InterruptedException {
    exchange(client, server, 100);
  }

  public static void main(String[] arguments) {
    runAndExit(arguments[0], ChannelsRunningOut::new);
  }

  @Override
  void withNoDescriptors() throws Exception {
    try (Socket stranger = new Socket()) {
      stranger.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      Shortage shortage = Shortage.ofDescriptors();
      stranger.connect(listener.address()); // The listener cannot accept it.
      assertNames("ulimit -n", () -> clients.connect(listener.address()));
      assertNames("ulimit -n", () -> servers.listen(0));
      assertNames("ulimit -n", () -> Domain.open(manager));
      exchange(client, server, LARGE);
      shortage.end();
      assertTrue(stranger.getInputStream().read() >= 0, "it is greeted late");
    }
  }

  @Override
  void withNoThreads() throws Exception {
    Shortage shortage = Shortage.ofThreads();
    assertNames("native thread", () -> Domain.open(manager));
    assertNames("native thread", () -> clients.connect("localhost", listener.address().getPort()));
    assertNames("native thread", () -> client.send(message(LARGE), SOON));
    Future<ByteBuffer> received = server.receiveAsync(SOON);
    client.send(message(5), SOON);
    exchange(server, client, 100);
    shortage.end();
    assertEquals(message(5), received.get());
  }

  @Override
  void withNoHeap() throws Exception {
    Future<ByteBuffer> received = client.receiveAsync(SOON);
    for (int i = 0; i < 20; i++) {
      client.send(message(4000 + i), SOON);
    }
    // Longer than the time between heartbeats.
    Shortage.ofHeapFor(1_500_000_000);
    for (int i = 0; i < 20; i++) {
      assertEquals(message(4000 + i), server.receive(SOON));
    }
    server.send(message(5), SOON);
    assertEquals(message(5), received.get());
  }

  @Override
  void withNoDirectMemory() throws Exception {
    Memory registered = clients.domain().allocate(LARGE);
    registered.buffer().put(0, message(LARGE), 0, LARGE);
    Shortage shortage = Shortage.ofDirectMemory();
    assertNames("MaxDirectMemorySize", () -> server.send(message(LARGE), SOON));
    Future<Void> sent = client.sendAsync(registered, 0, LARGE, SOON);
    assertNames("MaxDirectMemorySize", () -> server.receive(SOON));
    assertNames("MaxDirectMemorySize", () -> rethrow(server.receiveAsync(SOON)));
    exchange(server, client, 100);
    shortage.end();
    AtomicInteger announced = new AtomicInteger();
    server.setHandler(channel -> announced.set(channel.nextLength()));
    while (announced.get() != LARGE) {
      servers.domain().progress(SOON);
    }
    assertEquals(message(LARGE), server.receive(SOON));
    sent.get();
  }

  @Override
  void useEverything() throws Exception {
    assertEquals(0, Domain.totals().failures());
    await().ignoreExceptions().until(() -> server.trySend(message(LARGE)));
    assertEquals(message(LARGE), client.receive(SOON));
    manager.remove("soft0");
    exchange(client, server, LARGE);
    try (Endpoint fresh = Endpoint.open(manager, options)) {
      Channel near = fresh.connectAsync("localhost", listener.address().getPort()).get();
      exchange(near, listener.acceptAsync(SOON).get(), LARGE);
    }
    Logger.getLogger("").warning("logging works");
  }

  private static void rethrow(Future<?> future) throws Throwable {
    throw assertThrows(ExecutionException.class, future::get).getCause();
  }

  private static void exchange(Channel from, Channel to, int length) throws InterruptedException {
    from.send(message(length), SOON);
    assertEquals(message(length), to.receive(SOON));
  }

  private static ByteBuffer message(int length) {
    return ByteBuffer.allocate(length).put(length - 1, (byte) length);
  }
}
