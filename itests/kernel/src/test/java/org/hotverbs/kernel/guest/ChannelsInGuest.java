package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.FabricOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * A stream of numbered messages, small and large, while the kernel takes its device or link away.
 */
class ChannelsInGuest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final SpareDevice spare = new SpareDevice();
  private final AtomicLong received = new AtomicLong();
  private final AtomicBoolean stop = new AtomicBoolean();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private DeviceManager manager;
  private Endpoint endpoint;
  private Channel client;
  private Future<Long> sent;
  private Future<?> receiver;

  private void stream(String... devices) throws InterruptedException {
    spare.plugIn();
    manager = Managers.with(new RxeDriver(), new VerbsDriver(), new SoftDriver());
    if (devices.length == 0) {
      List.of("rxe0", "rxe1").forEach(manager::unbind);
    }
    endpoint =
        Endpoint.open(
            manager,
            ChannelOptions.builder()
                .timeout(PATIENCE)
                .creditBytes(16384)
                .devices(devices)
                .fabric(FabricOptions.builder().returnDelay(Duration.ofSeconds(1)).build())
                .build());
    var listener = endpoint.listen(0);
    client = endpoint.connect("127.0.0.1", listener.address().getPort());
    Channel server = listener.accept(PATIENCE);
    assertEquals(devices.length == 0 ? "tcp" : "spare", client.device());
    sent =
        threads.submit(
            () -> {
              long number = 0;
              while (!stop.get()) {
                client.send(numbered(number++), PATIENCE);
              }
              client.close();
              return number;
            });
    receiver =
        threads.submit(
            () -> {
              for (ByteBuffer message;
                  (message = server.receive(PATIENCE)) != null;
                  received.incrementAndGet()) {
                assertEquals(numbered(received.get()), message);
              }
              return null;
            });
    awaitProgress();
  }

  private static ByteBuffer numbered(long number) {
    int length = number % 16 == 0 ? 20_000 : 200;
    return ByteBuffer.allocate(length).putLong(0, number).putLong(length - 8, number);
  }

  /** Waits for more messages than the credit covers, so that some have crossed since the call. */
  private void awaitProgress() {
    long before = received.get();
    await().atMost(PATIENCE).until(() -> received.get() > before + 200 || receiver.isDone());
  }

  private void awaitState(Channel.State state) {
    await().atMost(PATIENCE).until(() -> client.state() == state);
  }

  @AfterEach
  void everyMessageCameOnce() throws Exception {
    try (spare) {
      stop.set(true);
      receiver.get();
      assertEquals(sent.get(), received.get());
    } finally {
      endpoint.close();
      manager.close();
      threads.shutdownNow();
    }
  }

  @Test
  void aChannelGoesFromTcpToTheOnlyDeviceAndBackAndReturns() throws Exception {
    stream();
    awaitTrafficOn("spare");
    assertEquals("roce", client.status().wire());

    manager.swap("spare", "verbs");
    awaitTrafficOn("spare");

    spare.unplug();
    awaitTrafficOn("tcp");
    assertTrue(client.fallback().orElseThrow().contains("spare"), client.fallback()::toString);

    spare.plugIn();
    awaitTrafficOn("spare");
    assertEquals(Optional.empty(), client.fallback());
  }

  private void awaitTrafficOn(String device) {
    await()
        .atMost(PATIENCE)
        .until(
            () -> {
              boolean wasThere = client.device().equals(device);
              awaitProgress();
              return wasThere && client.device().equals(device);
            });
  }

  @Test
  void aDeletedDeviceIsLeftForAnother() throws Exception {
    stream("spare", "rxe0");
    spare.unplug();
    awaitProgress();
    assertEquals("rxe0", client.device());
  }

  @Test
  void aLinkThatStaysDownIsLeftForAnother() throws Exception {
    stream("spare", "rxe0");
    Program.run("ip link set spare0 down");
    await().atMost(PATIENCE).until(() -> client.device().equals("rxe0"));
    awaitProgress();
  }

  @Test
  void softwareStandsInWithACauseUntilTheNicIsWellAgain() throws Exception {
    stream("spare", "soft0");
    manager.add("soft0", new InetSocketAddress("127.0.0.1", 0));
    Program.run("ip link set spare0 down");
    await().atMost(PATIENCE).until(() -> client.device().equals("soft0"));
    awaitProgress();
    assertTrue(client.fallback().orElseThrow().contains("spare"), client.fallback()::toString);
    Program.run("ip link set spare0 up");
    await().atMost(PATIENCE).until(() -> client.device().equals("spare"));
    awaitProgress();
    assertEquals(Optional.empty(), client.fallback());
  }

  @Test
  void theOnlyDeviceIsUsedAgainAfterAFlapAndAfterADelete() throws Exception {
    stream("spare");
    Program.run("ip link set spare0 down");
    awaitState(Channel.State.RESUMING);
    Program.run("ip link set spare0 up");
    awaitProgress();
    spare.unplug();
    awaitState(Channel.State.RESUMING);
    spare.plugIn();
    awaitProgress();
    assertTrue(client.failovers() >= 2);
  }
}
