package org.hotverbs.grpc;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;
import org.hotverbs.channel.Domain;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A test's servers, clients and settings. Afterwards it checks that no channel is left open. */
final class Rig implements BeforeEachCallback, AfterEachCallback {
  static final String HOST = "127.0.0.1";

  private final List<Server> servers = new ArrayList<>();
  private final List<ManagedChannel> clients = new ArrayList<>();
  private final List<String> settings = new ArrayList<>();

  static ConditionFactory soon() {
    return await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(5));
  }

  /** Both ends are in this process, so a connection counts twice. */
  static void assertConnectionsOnHotverbs(int count) {
    soon()
        .untilAsserted(
            () ->
                assertEquals(
                    2L * count,
                    Domain.channels().stream().filter(it -> "shm".equals(it.wire())).count()));
  }

  /** Returns the messages of a failure and all its causes. */
  static String story(Throwable failure) {
    return failure + (failure.getCause() == null ? "" : "\n" + story(failure.getCause()));
  }

  static NettyServerBuilder tcpServer(int port) {
    return NettyServerBuilder.forAddress(new InetSocketAddress(HOST, port));
  }

  static NettyChannelBuilder tcpClient(Server server) {
    return NettyChannelBuilder.forAddress(HOST, server.getPort()).usePlaintext();
  }

  void set(String key, String value) {
    settings.add(key);
    System.setProperty(key, value);
  }

  Server start(ServerBuilder<?> builder, ServerServiceDefinition... services) throws IOException {
    Server server = builder.addServices(List.of(services)).build().start();
    servers.add(server);
    return server;
  }

  ManagedChannel open(ManagedChannelBuilder<?> builder) {
    ManagedChannel client = builder.build();
    clients.add(client);
    return client;
  }

  /** Returns a client of a new server, both on Hotverbs. */
  ManagedChannel connect(ServerServiceDefinition... services) throws IOException {
    Server server = start(HotverbsGrpc.configure(tcpServer(0)), services);
    return open(HotverbsGrpc.configure(tcpClient(server)));
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    set("hotverbs.upgrade", "always");
  }

  @Override
  public void afterEach(ExtensionContext context) throws InterruptedException {
    settings.forEach(System::clearProperty);
    for (ManagedChannel client : clients) {
      assertTrue(client.shutdownNow().awaitTermination(30, TimeUnit.SECONDS));
    }
    for (Server server : servers) {
      assertTrue(server.shutdownNow().awaitTermination(30, TimeUnit.SECONDS));
    }
    soon().until(() -> Domain.totals().open() == 0);
  }
}
