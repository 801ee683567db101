package org.hotverbs.netty;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.Future;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.hotverbs.channel.Domain;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.FabricOptions;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Makes loops, servers and clients on loopback. A test fails if it leaves a buffer unreleased. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Rig implements BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  /** A pipeline loses its handlers when its channel closes, which may be at once. */
  private static final AttributeKey<Peer> PEER = AttributeKey.valueOf("peer");

  static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  static final FabricOptions ALWAYS =
      FabricOptions.builder().upgrade(FabricOptions.Upgrade.ALWAYS).build();
  static final FabricOptions AUTO =
      FabricOptions.builder().upgrade(FabricOptions.Upgrade.AUTO).build();
  static final FabricOptions NEVER =
      FabricOptions.builder().upgrade(FabricOptions.Upgrade.NEVER).build();

  private static final int PATIENCE_SECONDS = 30;

  static {
    // Each of its forty seconds on two cores would be a test's.
    System.setProperty("hotverbs.netty.warmup.millis", "0");
  }

  /** A connection's two ends. */
  record Pair(Peer client, Peer server) {
    void assertCarries(int count) {
      client.send(bytes(count));
      server.send(bytes(count + 1));
      assertArrayEquals(bytes(count), server.take(count));
      assertArrayEquals(bytes(count + 1), client.take(count + 1));
    }
  }

  private final List<EventLoopGroup> groups = new ArrayList<>();
  private final List<DeviceManager> managers = new ArrayList<>();
  private final BlockingQueue<Peer> accepted = new LinkedBlockingQueue<>();
  private UnpooledByteBufAllocator allocator;

  @Override
  public void beforeEach(ExtensionContext context) throws ReflectiveOperationException {
    forgetServers();
    Leaks.watch();
    Logs.keepOffTheConsole();
    allocator = new UnpooledByteBufAllocator(true);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    groups.forEach(group -> group.shutdownGracefully(0, PATIENCE_SECONDS, SECONDS));
    groups.forEach(group -> done(group.terminationFuture()));
    groups.clear();
    managers.forEach(DeviceManager::close);
    managers.clear();
    accepted.clear();
    await()
        .atMost(PATIENCE_SECONDS, SECONDS)
        .pollDelay(Duration.ZERO)
        .untilAsserted(() -> assertEquals(List.of(), Domain.channels()));
    until(() -> allocator.metric().usedDirectMemory() + allocator.metric().usedHeapMemory() == 0);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    Leaks.assertNone();
  }

  /**
   * This test's servers may get the ports of earlier ones, which would then not be asked to move.
   */
  private static void forgetServers() throws ReflectiveOperationException {
    Class<?> known = Class.forName("org.hotverbs.channel.internal.socket.KnownServers");
    Field findings = known.getDeclaredField("FINDINGS");
    findings.setAccessible(true);
    synchronized (known) {
      ((Map<?, ?>) findings.get(null)).clear();
    }
  }

  EventLoopGroup group(LoopKind kind, int threads) {
    EventLoopGroup group = kind.newGroup(threads);
    groups.add(group);
    return group;
  }

  /** Returns a server on a loop of its own, whose children {@link #accepted} hands out. */
  ServerBootstrap server(LoopKind kind) {
    return server(group(kind, 1)).channel(HotverbsServerSocketChannel.class);
  }

  /** Returns a server that has no channel class yet. */
  ServerBootstrap server(EventLoopGroup group) {
    return new ServerBootstrap()
        .group(group)
        .childOption(ChannelOption.ALLOCATOR, allocator)
        .childHandler(initializer(child -> accepted.add(addPeer(child))));
  }

  /** Returns a client whose connections move before their first byte. */
  Bootstrap client(LoopKind kind) {
    return client(group(kind, 1))
        .channel(HotverbsSocketChannel.class)
        .option(HotverbsChannelOption.FABRIC, ALWAYS);
  }

  /** Returns a client that has no channel class yet. */
  Bootstrap client(EventLoopGroup group) {
    return new Bootstrap()
        .group(group)
        .option(ChannelOption.ALLOCATOR, allocator)
        .handler(initializer(Rig::addPeer));
  }

  Peer accepted() throws InterruptedException {
    Peer child = accepted.poll(PATIENCE_SECONDS, SECONDS);
    assertNotNull(child, "no client was accepted");
    return child;
  }

  /** Returns a manager with two software devices, which is closed after the test. */
  DeviceManager manager() {
    DeviceManager manager =
        DeviceManager.open(
            Settings.of(
                Map.of(
                    Settings.SYSFS,
                    "/nonexistent",
                    Settings.SOFTWARE_DEVICES,
                    "soft0=127.0.0.1:0,soft1=127.0.0.1:0")));
    managers.add(manager);
    return manager;
  }

  Pair pair(Carrier carrier) throws InterruptedException {
    Bootstrap client = client(carrier.loops);
    ServerBootstrap server = server(carrier.loops);
    if (!carrier.isHotverbs) {
      client.option(HotverbsChannelOption.FABRIC, NEVER);
    }
    Pair pair = pair(client, server);
    assertEquals(carrier.isHotverbs, pair.client.usesHotverbs());
    assertEquals(carrier.isHotverbs, pair.server.usesHotverbs());
    return pair;
  }

  Pair pair(Bootstrap client, ServerBootstrap server) throws InterruptedException {
    return pair(client, bind(server).localAddress());
  }

  /** Connects, and sends a byte, by which both ends are where they will run. */
  Pair pair(Bootstrap client, SocketAddress server) throws InterruptedException {
    Peer near = connect(client, server);
    done(near.send(bytes(1)));
    Peer far = accepted();
    assertArrayEquals(bytes(1), far.take(1));
    return new Pair(near, far);
  }

  static Channel bind(ServerBootstrap server) {
    return done(server.bind(ANY_PORT)).channel();
  }

  static Peer connect(Bootstrap client, SocketAddress server) {
    return connected(client.connect(server));
  }

  static Peer connected(ChannelFuture attempt) {
    return done(attempt).channel().attr(PEER).get();
  }

  /**
   * Adds on the loop, since a handler added from another thread misses the bytes that come first.
   */
  static void addFirst(Channel channel, ChannelHandler handler) {
    done(channel.eventLoop().submit(() -> channel.pipeline().addFirst(handler)));
  }

  static <F extends Future<?>> F done(F future) {
    assertTrue(future.awaitUninterruptibly(PATIENCE_SECONDS, SECONDS), "still pending");
    if (!future.isSuccess()) {
      throw new AssertionError(future.cause());
    }
    return future;
  }

  static Throwable failure(Future<?> future) {
    assertTrue(future.awaitUninterruptibly(PATIENCE_SECONDS, SECONDS), "still pending");
    assertFalse(future.isSuccess(), "it has succeeded");
    return future.cause();
  }

  static void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .atMost(PATIENCE_SECONDS, SECONDS)
        .until(condition);
  }

  /** Lets a channel's loop finish what it has queued, and read for a moment if it is going to. */
  static void settle(Channel channel) {
    done(channel.eventLoop().schedule(() -> {}, 30, MILLISECONDS));
  }

  static void assertMentions(String words, Throwable failure) {
    assertTrue(String.valueOf(failure.getMessage()).contains(words), failure::toString);
  }

  static byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    new Random(count).nextBytes(bytes);
    return bytes;
  }

  static ChannelInitializer<Channel> initializer(Consumer<Channel> setUp) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        setUp.accept(channel);
      }
    };
  }

  private static Peer addPeer(Channel channel) {
    Peer peer = new Peer();
    channel.attr(PEER).set(peer);
    channel.pipeline().addLast(peer);
    return peer;
  }
}
