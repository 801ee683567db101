package org.hotverbs.spark.internal;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.ConnectRequest;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.rdma.RdmaException;

/** Serves this executor's shuffle blocks to the others. */
final class BlockServer implements AutoCloseable {
  final ExecutorService readers;
  final PiecePool pieces;
  final ShuffleMetrics metrics;
  final long token = new SecureRandom().nextLong();

  private final ShuffleSettings settings;
  private final Function<BlockId, ManagedBuffer> blocks;
  private final Endpoint endpoint;
  private final DomainThread thread;
  private final Semaphore places;
  private final Set<ServedPeer> peers = ConcurrentHashMap.newKeySet();

  BlockServer(
      Domain domain,
      ChannelOptions.Builder options,
      ShuffleSettings settings,
      Function<BlockId, ManagedBuffer> blocks,
      ShuffleMetrics metrics) {
    this.settings = settings;
    this.blocks = blocks;
    this.metrics = metrics;
    readers = Pools.of("read", settings.threads());
    pieces = new PiecePool(domain.allocate(settings.memoryBytes() / 2));
    places = new Semaphore(settings.maxPeers());
    endpoint =
        domain.createEndpoint(
            options.maxMessageBytes(Wire.MAX_REQUEST_BYTES).executor(readers).build());
    thread = new DomainThread("serve", domain, this::tick);
  }

  /** Listens on the first free port from the one that is set, as Spark does, and returns it. */
  int listen(InetAddress address) {
    int first = settings.port();
    int last = first == 0 ? 0 : Math.min(65_535, first + settings.portRetries());
    for (int port = first; ; port++) {
      try {
        InetSocketAddress bound =
            endpoint.listen(new InetSocketAddress(address, port), this::admit, null).address();
        thread.start();
        return bound.getPort();
      } catch (RdmaException e) {
        if (port >= last) {
          throw first == last
              ? e
              : new Obstacle(
                  "no port from %d to %d is free; change spark.hotverbs.port, or raise spark.port.maxRetries (%s)"
                      .formatted(first, last, e.getMessage()));
        }
      }
    }
  }

  void forget(ServedPeer peer) {
    if (peers.remove(peer)) {
      metrics.servedPeers.dec();
      places.release();
    }
  }

  @Override
  public void close() {
    thread.stop(() -> peers.forEach(ServedPeer::stop));
    endpoint.close();
    readers.shutdown();
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void admit(ConnectRequest request) {
    if (!places.tryAcquire()) {
      request.reject(
          "it serves " + settings.maxPeers() + " others already; raise spark.hotverbs.maxPeers");
      return;
    }
    request
        .accept(endpoint)
        .whenComplete(
            (channel, toldToThePeer) -> {
              if (channel == null) {
                places.release();
                return;
              }
              ServedPeer peer = new ServedPeer(this, channel, new BlockEncoder(blocks, token));
              peers.add(peer);
              metrics.servedPeers.inc();
              channel.setHandler(peer);
            });
  }

  /** A client on a NIC cannot see that this end has lost its own. */
  private void tick() {
    for (ServedPeer peer : peers) {
      if (!settings.withoutRdma() && peer.tcp.staysOnTcp(peer.channel.status())) {
        peer.channel.abort(TcpWatch.REASON);
      }
    }
  }
}
