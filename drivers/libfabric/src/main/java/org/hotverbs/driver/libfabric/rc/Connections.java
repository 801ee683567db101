package org.hotverbs.driver.libfabric.rc;

import static org.hotverbs.driver.libfabric.state.Words.add;
import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.driver.libfabric.fi.Names;
import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Peer;
import org.hotverbs.driver.libfabric.state.Ring;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.driver.libfabric.state.Table;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.FabricEndpoint;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.QueuePairSpec;

/** Makes and connects pairs, and keeps the provider's table of their peers. */
public final class Connections {
  /** The provider sends again by itself, so asking sooner would only add to a busy peer's work. */
  private static final long MIN_TIMEOUT_NANOS = 250_000_000;

  /** A peer that nobody uses is kept for the next connection, up to so many peers. */
  private static final int KEPT_PEERS = 1024;

  private final Holdings holdings;
  private final long root;
  private final Transport transport;

  public Connections(Holdings holdings, long root, Transport transport) {
    this.holdings = holdings;
    this.root = root;
    this.transport = transport;
  }

  public long create(long context, QueuePairSpec spec, long nonce) {
    Table.requireRoom(get(root, Root.PAIRS), "queue pairs");
    long sends =
        Ring.create(
            holdings,
            spec.sendDepth(),
            Rings.workBytes(spec.maxSegments(), spec.inlineBytes()),
            spec.sendCompletionQueue());
    long receives =
        spec.sharedReceiveQueue()
            .orElseGet(
                () ->
                    Ring.create(
                        holdings,
                        spec.receiveDepth(),
                        Rings.workBytes(spec.maxSegments(), 0),
                        spec.receiveCompletionQueue()));
    long pair = holdings.allocate(Pair.BYTES + (int) get(receives, Ring.STRIDE));
    set(pair, Pair.NUMBER, Table.insert(get(root, Root.PAIRS), pair));
    set(pair, Pair.CONTEXT, context);
    set(pair, Pair.NONCE, nonce);
    set(pair, Pair.SENDS, sends);
    set(pair, Pair.RECEIVES, receives);
    set(pair, Pair.SHARES_RECEIVES, spec.sharedReceiveQueue().isPresent() ? 1 : 0);
    return pair;
  }

  public QueueAddress address(long pair) {
    return new FabricEndpoint(
            (int) get(root, Root.PROTOCOL),
            (int) get(pair, Pair.NUMBER),
            get(pair, Pair.NONCE),
            Names.ipAddressAt(root + Root.NAME, get(root, Root.ADDRESS_FORMAT)),
            ByteBuffer.wrap(Raw.getBytes(root + Root.NAME, (int) get(root, Root.NAME_BYTES))))
        .toAddress();
  }

  public void connect(long pair, QueueAddress address, ConnectOptions options) {
    if (options.mtu().isPresent() || options.rnrRetries() != ConnectOptions.RETRY_FOREVER) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "the provider chooses the MTU, and a send waits for ever for a receive; leave mtu and rnrRetries unset");
    }
    FabricEndpoint other = FabricEndpoint.from(address);
    long peer = peerAt(other);
    add(peer, Peer.USERS, 1);
    long own = get(pair, Pair.NONCE);
    set(pair, Pair.PEER, peer);
    set(pair, Pair.PEER_NUMBER, other.queuePair());
    set(pair, Pair.KEY_OUT, 3 * other.nonce() + own);
    set(pair, Pair.KEY_IN, 3 * own + other.nonce());
    // As on a NIC, 0 means for ever.
    set(
        pair,
        Pair.TIMEOUT_NANOS,
        options.ackTimeout() == 0
            ? Long.MAX_VALUE
            : Math.max(MIN_TIMEOUT_NANOS, 4096L << options.ackTimeout()));
    set(pair, Pair.RETRIES, Math.max(1, options.retries()));
    set(pair, Pair.STATE, Pair.CONNECTED);
    transport.connected(pair);
  }

  public void reset(long pair, long nonce) {
    transport.forget(pair);
    if (get(pair, Pair.PEER) != 0) {
      add(get(pair, Pair.PEER), Peer.USERS, -1);
    }
    Raw.clear(pair + Pair.PEER, Pair.BYTES - Pair.PEER);
    set(pair, Pair.STATE, Pair.UNCONNECTED);
    set(pair, Pair.NONCE, nonce);
    empty(get(pair, Pair.SENDS));
    if (get(pair, Pair.SHARES_RECEIVES) == 0) {
      empty(get(pair, Pair.RECEIVES));
    }
  }

  public void destroy(long pair) {
    reset(pair, 0);
    Table.remove(get(root, Root.PAIRS), get(pair, Pair.NUMBER));
    holdings.free(get(pair, Pair.SENDS));
    if (get(pair, Pair.SHARES_RECEIVES) == 0) {
      holdings.free(get(pair, Pair.RECEIVES));
    }
    holdings.free(pair);
  }

  private static void empty(long ring) {
    set(ring, Ring.HEAD, 0);
    set(ring, Ring.TAIL, 0);
  }

  private long peerAt(FabricEndpoint other) {
    int length = (int) get(root, Root.NAME_BYTES);
    if (other.protocol() != (int) get(root, Root.PROTOCOL) || other.name().remaining() != length) {
      throw new IllegalArgumentException(
          "the peer's device has another libfabric provider or kind of address; use the same at both ends");
    }
    long peers = get(root, Root.PEERS);
    long peer = holdings.allocate(Peer.BYTES);
    Raw.view(peer + Peer.NAME, length).put(other.name());
    GidAddress ip = Names.ipAddressAt(peer + Peer.NAME, get(root, Root.ADDRESS_FORMAT));
    // A provider reads as much of a socket address as its family says.
    boolean fits =
        Objects.equals(ip, other.ipAddress())
            && (ip == null || Raw.getShort(peer + Peer.NAME) == Raw.getShort(root + Root.NAME));
    for (int number = Table.highest(peers); fits && number > 0; number--) {
      long known = Table.find(peers, number);
      if (known != 0 && Raw.view(known + Peer.NAME, length).equals(other.name())) {
        holdings.free(peer);
        return known;
      }
    }
    dropAnIdlePeer(peers);
    if (!fits || Table.count(peers) == Table.SIZE - 1 || !transport.endpoint.insert(peer)) {
      holdings.free(peer);
      throw new IllegalArgumentException(
          "the provider does not take the peer's address; it is damaged, or from another network");
    }
    Table.insert(peers, peer);
    return peer;
  }

  private void dropAnIdlePeer(long peers) {
    for (int number = 1;
        Table.count(peers) >= KEPT_PEERS && number <= Table.highest(peers);
        number++) {
      long peer = Table.find(peers, number);
      if (peer != 0 && get(peer, Peer.USERS) == 0 && get(peer, Peer.SLOTS) == 0) {
        transport.endpoint.remove(peer);
        Table.remove(peers, number);
        holdings.free(peer);
      }
    }
  }
}
