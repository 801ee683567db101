package org.hotverbs.channel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Two managers with two software devices each, as two hosts. */
abstract class Hosts {
  static final Duration SOON = Duration.ofSeconds(30);
  static final Duration BRIEFLY = Duration.ofMillis(20);
  static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);

  DeviceManager clientHost;
  DeviceManager serverHost;
  Endpoint clients;
  Endpoint servers;
  Listener listener;
  Channel client;
  Channel server;

  static DeviceManager host() {
    return DeviceManager.open(
        Settings.of(
            Map.of(
                Settings.SYSFS,
                "/nonexistent",
                Settings.SOFTWARE_DEVICES,
                "soft0=127.0.0.1:0,soft1=127.0.0.1:0")));
  }

  @BeforeEach
  void startHosts() {
    clientHost = host();
    serverHost = host();
  }

  @AfterEach
  void stopHosts() {
    Stream.of(client, server)
        .filter(Objects::nonNull)
        .forEach(channel -> channel.abort("the test is over"));
    Stream.of(clients, servers)
        .filter(Objects::nonNull)
        .forEach(endpoint -> endpoint.domain().close());
    assertEquals(List.of(), clientHost.resources());
    assertEquals(List.of(), serverHost.resources());
    clientHost.close();
    serverHost.close();
  }

  static ChannelOptions.Builder options() {
    return ChannelOptions.builder().timeout(SOON);
  }

  void open(ChannelOptions.Builder clientOptions, ChannelOptions.Builder serverOptions) {
    clients = Endpoint.open(clientHost, clientOptions.build());
    servers = Endpoint.open(serverHost, serverOptions.build());
  }

  void connect(ChannelOptions.Builder both) throws InterruptedException {
    open(both, both);
    connect();
  }

  void connect() throws InterruptedException {
    if (listener == null) {
      listener = servers.listen(0);
    }
    client = clients.connect("127.0.0.1", listener.address().getPort());
    server = listener.accept(SOON);
  }

  /** Returns bytes that depend on the number alone. */
  static ByteBuffer message(long number, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(number).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  /** Mostly small, with some on either side of the eager limit. */
  static ByteBuffer mixed(long number) {
    SplittableRandom random = new SplittableRandom(number);
    return message(number, random.nextInt(8) == 0 ? random.nextInt(40_000) : random.nextInt(200));
  }

  /** Returns the sizes of a host's registrations, but for the packet buffers of its ports. */
  static List<Long> regions(DeviceManager host) {
    return host.resources().stream()
        .filter(resource -> resource.type() == Resource.Type.REGION)
        .map(Resource::size)
        .filter(size -> size != 256 * 8256)
        .toList();
  }

  static CompletableFuture<Void> inBackground(Work work) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            work.run();
          } catch (Exception e) {
            throw new IllegalStateException(e);
          }
        },
        task -> new Thread(task).start());
  }

  static void assertFails(RdmaException.Kind kind, String words, Work work) {
    Throwable thrown = assertThrows(Exception.class, work::run);
    RdmaException failure =
        assertInstanceOf(
            RdmaException.class, thrown instanceof ExecutionException ? thrown.getCause() : thrown);
    assertEquals(kind, failure.kind(), failure.getMessage());
    assertTrue(failure.getMessage().contains(words), failure.getMessage());
  }

  interface Work {
    void run() throws Exception;
  }
}
