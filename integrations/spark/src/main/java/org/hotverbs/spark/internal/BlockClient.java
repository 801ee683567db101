package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.hotverbs.channel.Domain;
import org.jspecify.annotations.Nullable;

/**
 * Fetches blocks from other executors, which it dials on demand. Once one has failed, its blocks go
 * straight to Spark's client, and no task waits while it is dialled again.
 */
final class BlockClient implements AutoCloseable {
  private static final String STOPPING = "the executor is stopping";

  private final ShuffleSettings settings;
  private final Dialer dialer;
  private final BlockSinks sinks;
  private final StockClient fallback;
  private final ShuffleMetrics metrics;
  private final DomainThread thread;
  private final ExecutorService stores;
  private final Map<String, Peer> peers = new ConcurrentHashMap<>();
  private final Set<String> toldObstacles = ConcurrentHashMap.newKeySet();

  // Used on the thread.
  private final Map<Peer, PeerConnection> connected = new HashMap<>();
  private final Set<Peer> dialling = new HashSet<>();
  private boolean closed;

  BlockClient(
      Domain domain,
      Dialer dialer,
      ShuffleSettings settings,
      BlockSinks sinks,
      StockClient fallback,
      ShuffleMetrics metrics) {
    this.dialer = dialer;
    this.settings = settings;
    this.sinks = sinks;
    this.fallback = fallback;
    this.metrics = metrics;
    thread = new DomainThread("fetch", domain, this::tick);
    stores = Pools.of("store", settings.threads());
    thread.start();
  }

  /** Any thread may call it. It blocks only where Spark's client does. */
  void fetch(FetchRequest request) {
    String obstacle;
    try {
      obstacle = tryToFetch(request);
    } catch (RejectedExecutionException e) {
      obstacle = STOPPING;
    }
    if (obstacle != null) {
      fallback.fetch(request, obstacle);
    }
  }

  @Override
  public void close() {
    thread.stop(
        () -> {
          closed = true;
          Obstacle stopping = new Obstacle(STOPPING);
          toldObstacles.add(STOPPING);
          List.copyOf(dialling).forEach(peer -> dialEnded(peer, null, stopping));
          List.copyOf(connected.values()).forEach(it -> it.end(it.isIdle() ? null : stopping));
        });
    dialer.close();
    stores.shutdown();
  }

  /** Returns why the request was not taken, or null. */
  private @Nullable String tryToFetch(FetchRequest request) {
    List<ShuffleBlock> blocks = new ArrayList<>(request.ids().size());
    for (String id : request.ids()) {
      ShuffleBlock block = ShuffleBlock.parse(id);
      if (block == null) {
        return tellOnce("only a shuffle service has the merged blocks of a push-based shuffle");
      }
      blocks.add(block);
    }
    Peer peer = peers.computeIfAbsent(request.executor(), id -> new Peer(id, request.host()));
    String obstacle = peer.obstacle;
    if (obstacle == null && !blocks.isEmpty()) {
      Fetch fetch = new Fetch(request, blocks, metrics, fallback);
      thread.execute(() -> start(peer, fetch));
    } else if (obstacle != null && peer.isDueForRetry()) {
      thread.execute(() -> retry(peer));
    }
    return obstacle;
  }

  private void start(Peer peer, Fetch fetch) {
    try {
      sendOrQueue(peer, fetch);
    } catch (Throwable e) {
      fetch.handOver(Log.describe(e));
      throw e;
    }
  }

  private void sendOrQueue(Peer peer, Fetch fetch) {
    PeerConnection connection = connected.get(peer);
    String obstacle = closed ? STOPPING : peer.obstacle;
    if (obstacle != null) {
      fetch.handOver(obstacle);
    } else if (connection != null) {
      connection.fetch(fetch);
    } else if (dialling.contains(peer) || dial(peer)) {
      peer.waiting.add(fetch);
    } else {
      fetch.handOver(
          tellOnce(
              "fetches from "
                  + settings.maxPeers()
                  + " executors are under way already; raise spark.hotverbs.maxPeers"));
    }
  }

  private void retry(Peer peer) {
    if (!closed && peer.obstacle != null && peer.isDueForRetry() && !dialling.contains(peer)) {
      putOffRetry(peer);
      dial(peer);
    }
  }

  /** Returns false if there is no room for another channel. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private boolean dial(Peer peer) {
    if (isFull()) {
      connected.values().stream()
          .filter(PeerConnection::isIdle)
          .max(Comparator.comparingLong(PeerConnection::quietTicks))
          .ifPresent(longestIdle -> longestIdle.end(null));
    }
    if (isFull()) {
      return false;
    }
    dialer
        .dial(peer.executor, peer.host)
        .whenCompleteAsync((dialled, failure) -> dialEnded(peer, dialled, failure), thread);
    dialling.add(peer);
    return true;
  }

  private boolean isFull() {
    return connected.size() + dialling.size() >= settings.maxPeers();
  }

  private void dialEnded(Peer peer, Dialer.@Nullable Dialled dialled, @Nullable Throwable failure) {
    if (!dialling.remove(peer)) {
      return; // The client has closed.
    }
    List<Fetch> waiting = List.copyOf(peer.waiting);
    peer.waiting.clear();
    if (failure != null) {
      Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
      String reason = noteFailure(peer, cause == null ? failure : cause);
      waiting.forEach(fetch -> fetch.handOver(reason));
    } else if (dialled != null) {
      connected.put(
          peer,
          new PeerConnection(
              dialled,
              settings,
              sinks,
              new PeerConnection.Threads(this::store, thread),
              why -> ended(peer, why)));
      metrics.fetchedPeers.inc();
      if (peer.obstacle != null) {
        peer.obstacle = null;
        LOG.info("Hotverbs carries the blocks of executor {} again", peer.executor);
      }
      waiting.forEach(fetch -> start(peer, fetch));
    }
  }

  /** With one peer or one core, another thread would only add a hand-over. */
  private void store(Runnable pieces) {
    if (connected.size() > 1 && settings.threads() > 1) {
      stores.execute(pieces);
    } else {
      pieces.run();
    }
  }

  private void ended(Peer peer, @Nullable Throwable failure) {
    connected.remove(peer);
    metrics.fetchedPeers.dec();
    if (failure != null) {
      noteFailure(peer, failure);
    }
  }

  private String noteFailure(Peer peer, Throwable failure) {
    String cause = Log.describe(failure);
    if (failure instanceof Obstacle) {
      tellOnce(cause);
    } else if (peer.obstacle == null) {
      LOG.warn(
          "Hotverbs cannot fetch the blocks of executor {} on {}, {}: {}",
          peer.executor,
          peer.host,
          consequence(),
          cause);
    }
    // With no fallback there is nothing better to do than to dial again for the next fetch.
    if (settings.fallback()) {
      putOffRetry(peer);
      peer.obstacle = cause;
    }
    return cause;
  }

  private void putOffRetry(Peer peer) {
    peer.retryAt = System.nanoTime() + settings.retryWait().toNanos();
  }

  private String tellOnce(String obstacle) {
    if (toldObstacles.add(obstacle)) {
      LOG.warn("Hotverbs leaves some shuffle blocks out, {}: {}", consequence(), obstacle);
    }
    return obstacle;
  }

  private String consequence() {
    return settings.fallback() ? "so they go over TCP" : "so their fetches fail";
  }

  private void tick() {
    List.copyOf(connected.values()).forEach(PeerConnection::tick);
  }
}
