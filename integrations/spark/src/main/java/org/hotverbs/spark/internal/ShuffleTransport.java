package org.hotverbs.spark.internal;

import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;

/**
 * An executor's server and client. Each has a domain of its own, so that neither waits for the
 * other's lock or memory.
 */
final class ShuffleTransport implements AutoCloseable {
  /** What the transport needs of Spark. */
  record Spark(
      InetAddress address,
      String secret,
      Function<String, Optional<ServerAddress>> directory,
      Function<BlockId, ManagedBuffer> blocks,
      BlockSinks sinks,
      StockClient fallback,
      ShuffleMetrics metrics) {}

  /** An executor that stops has nothing to deliver. */
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

  final ServerAddress address;
  final BlockClient client;
  private final BlockServer server;
  private final Rdma rdma;

  /** Takes over the manager, which the caller closes only if this throws. */
  ShuffleTransport(Rdma rdma, ShuffleSettings settings, Spark spark) {
    this.rdma = rdma;
    Domain serving = Domain.open(rdma, settings.memoryBytes());
    // It reads ahead into three eighths of its budget, and the server's pieces take a half.
    Domain fetching = Domain.open(rdma, settings.memoryBytes());
    Endpoint dialling =
        fetching.createEndpoint(
            options(rdma, settings, spark).maxMessageBytes(Wire.MAX_PIECE_BYTES).build());
    server =
        new BlockServer(
            serving, options(rdma, settings, spark), settings, spark.blocks, spark.metrics);
    boolean hasNic = Dialer.hasNic(rdma);
    address = new ServerAddress(server.listen(spark.address), server.token, hasNic);
    client =
        new BlockClient(
            fetching,
            new Dialer(rdma, dialling, spark.directory, settings),
            settings,
            spark.sinks,
            spark.fallback,
            spark.metrics);
  }

  @Override
  public void close() {
    client.close();
    server.close();
    rdma.close();
  }

  private static ChannelOptions.Builder options(Rdma rdma, ShuffleSettings settings, Spark spark) {
    // Whether a peer can be reached by RDMA must be known before its first block is asked for.
    boolean forbidden = rdma.fabric().upgrade() == FabricOptions.Upgrade.NEVER;
    return ChannelOptions.builder()
        .fabric(
            forbidden
                ? FabricOptions.UNSET
                : FabricOptions.builder().upgrade(FabricOptions.Upgrade.ALWAYS).build())
        .secret(spark.secret)
        .encryption(settings.encrypted())
        .timeout(CLOSE_TIMEOUT)
        .connectTimeout(settings.connectTimeout())
        .silenceTimeout(settings.networkTimeout().plus(settings.connectTimeout()));
  }
}
