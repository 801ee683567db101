package org.hotverbs.spark.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;

/** Opens a channel to an executor, unless that would be slower than TCP. Thread-safe. */
final class Dialer implements AutoCloseable {
  /** An open channel, and the token that requests on it carry. */
  record Dialled(Channel channel, long token) {}

  private record Target(InetSocketAddress address, long token, boolean onThisHost) {}

  private final Rdma rdma;
  private final Endpoint endpoint;
  private final Function<String, Optional<ServerAddress>> directory;
  private final ShuffleSettings settings;

  /** The driver and the name service may be slow to answer. */
  private final ExecutorService lookUps = Pools.of("look-up", 2);

  Dialer(
      Rdma rdma,
      Endpoint endpoint,
      Function<String, Optional<ServerAddress>> directory,
      ShuffleSettings settings) {
    this.rdma = rdma;
    this.endpoint = endpoint;
    this.directory = directory;
    this.settings = settings;
  }

  static boolean hasNic(Rdma rdma) {
    return rdma.devices().stream()
        .map(device -> device.info())
        .filter(device -> device.subsystem() != DeviceInfo.Subsystem.SOFTWARE)
        .flatMap(device -> device.ports().stream())
        .anyMatch(PortInfo::isActive);
  }

  CompletableFuture<Dialled> dial(String executor, String host) {
    return CompletableFuture.supplyAsync(() -> find(executor, host), lookUps)
        .orTimeout(settings.connectTimeout().toNanos(), TimeUnit.NANOSECONDS)
        .thenCompose(
            target ->
                endpoint
                    .connectAsync(target.address, null)
                    .thenApply(channel -> check(channel, target)));
  }

  @Override
  public void close() {
    lookUps.shutdownNow();
    endpoint.close();
  }

  private Target find(String executor, String host) {
    ServerAddress server =
        directory
            .apply(executor)
            .orElseThrow(() -> new Obstacle("the other executor has ended, or runs no Hotverbs"));
    try {
      InetAddress address = InetAddress.getByName(host);
      boolean onThisHost =
          address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
      if (!settings.withoutRdma() && !onThisHost && !(server.hasNic() && hasNic(rdma))) {
        throw new Obstacle(TcpWatch.REASON);
      }
      return new Target(new InetSocketAddress(address, server.port()), server.token(), onThisHost);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Dialled check(Channel channel, Target target) {
    if (!settings.withoutRdma() && !target.onThisHost && TcpWatch.isOnTcp(channel.status())) {
      channel.abort(TcpWatch.REASON);
      throw new Obstacle(TcpWatch.REASON);
    }
    return new Dialled(channel, target.token);
  }
}
