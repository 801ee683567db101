package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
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
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Two managers with two software devices each, as two hosts. Unless a test says otherwise, channels
 * run on shared memory from their start.
 */
abstract class Hosts {
  static final Duration SOON = Duration.ofSeconds(30);
  static final Duration BRIEFLY = Duration.ofMillis(20);
  static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);

  static final FabricOptions QUICK_RETURN =
      FabricOptions.builder().returnDelay(Duration.ofMillis(100)).build();

  DeviceManager clientHost;
  DeviceManager serverHost;
  Endpoint clients;
  Endpoint servers;
  Listener listener;
  Channel client;
  Channel server;

  private Relay relay;

  static DeviceManager host() {
    return host("always");
  }

  static DeviceManager host(String upgrade) {
    return DeviceManager.open(
        Settings.of(
            Map.of(
                Settings.SYSFS,
                "/nonexistent",
                Settings.SOFTWARE_DEVICES,
                "soft0=127.0.0.1:0,soft1=127.0.0.1:0",
                Settings.UPGRADE,
                upgrade)));
  }

  String upgrade() {
    return "always";
  }

  boolean isOnTcp() {
    return upgrade().equals("never");
  }

  @BeforeEach
  void startHosts() {
    clientHost = newHost();
    serverHost = newHost();
  }

  DeviceManager newHost() {
    return host(upgrade());
  }

  @AfterEach
  void stopHosts() throws IOException {
    Stream.of(client, server)
        .filter(Objects::nonNull)
        .forEach(channel -> channel.abort("the test is over"));
    Stream.of(clients, servers)
        .filter(Objects::nonNull)
        .forEach(endpoint -> endpoint.domain().close());
    if (relay != null) {
      relay.close();
    }
    assertEquals(List.of(), clientHost.resources());
    assertEquals(List.of(), serverHost.resources());
    clientHost.close();
    serverHost.close();
  }

  boolean encrypts() {
    return false;
  }

  ChannelOptions.Builder options() {
    ChannelOptions.Builder options = ChannelOptions.builder().timeout(SOON);
    return encrypts() ? options.secret("the secret of the test") : options;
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
    client =
        clients.connect("127.0.0.1", relay == null ? listener.address().getPort() : relay.port());
    server = listener.accept(SOON);
  }

  /** Has the next channels go through a relay. */
  Relay throughRelay() throws IOException {
    if (listener == null) {
      listener = servers.listen(0);
    }
    relay = new Relay(listener.address());
    return relay;
  }

  /** Lets {@link #breakLink} work on the next channels. */
  void makeBreakable() throws IOException {
    if (isOnTcp()) {
      throughRelay();
    }
  }

  /** Takes away what carries a channel, for a moment. */
  void breakLink(DeviceManager host, Channel channel) throws IOException {
    String device = channel.device();
    if (isOnTcp()) {
      relay.reset();
    } else if (host.devices().stream().allMatch(it -> it.driver().equals("libfabric"))
        && !device.equals("tcp")) {
      host.unbind(device);
      host.bind(device, "libfabric");
    } else if (!device.equals("tcp")) {
      host.remove(device);
      host.add(device, ANY_PORT);
    }
  }

  static void awaitWire(String wire, Channel... ends) {
    await()
        .pollInterval(Duration.ofMillis(1))
        .atMost(SOON)
        .until(() -> Stream.of(ends).allMatch(end -> wire.equals(end.status().wire())));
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
        .filter(size -> size != 256 * 8320)
        .toList();
  }

  /**
   * Returns what {@link #regions} should be where these would be registered: nothing is on TCP, or
   * with encryption.
   */
  List<Long> registered(Long... sizes) {
    return isOnTcp() || encrypts() ? List.of() : List.of(sizes);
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
