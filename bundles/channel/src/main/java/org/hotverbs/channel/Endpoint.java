package org.hotverbs.channel;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.DomainHandle;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/** Listens and connects, with one set of options. Thread-safe. */
@ProviderType
public interface Endpoint extends AutoCloseable {
  /** Opens an endpoint with default options, in a domain that closes with it. */
  static Endpoint open(Rdma rdma) {
    return open(rdma, ChannelOptions.builder().build());
  }

  /** Opens an endpoint in a domain that closes with it. */
  static Endpoint open(Rdma rdma, ChannelOptions options) {
    return DomainHandle.openSoleEndpoint(rdma, options);
  }

  Domain domain();

  /** Listens on a TCP port of loopback; 0 takes a free one. */
  default Listener listen(int port) {
    return listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
  }

  /**
   * Listens on a TCP address. On a wildcard, channels can also resume through the host's other
   * addresses.
   */
  Listener listen(InetSocketAddress address);

  /**
   * Listens, and deals the channels out to some endpoints in turn, so that each busy thread of a
   * server can have a domain of its own. This endpoint's secret, TLS and filter admit a channel,
   * and its owner's other options apply to it. The channels resume through this endpoint, so close
   * it last.
   */
  Listener listen(InetSocketAddress address, List<Endpoint> owners);

  /**
   * Listens, and lets the application choose each channel's endpoint, as a server does that learns
   * only then which thread will serve it. The listener's own {@code accept} gets no channel. Both
   * consumers run on a thread of the domain's, and must not block.
   *
   * @param otherClients if not null, the port also serves plain TCP. This then gets each connection
   *     that does not start as a channel's client does, or is silent for half a second. With it
   *     come the bytes that were read from it. The socket does not block, and the secret does not
   *     guard it
   */
  Listener listen(
      InetSocketAddress address,
      Consumer<? super ConnectRequest> requests,
      @Nullable BiConsumer<? super SocketChannel, ? super ByteBuffer> otherClients);

  /**
   * Connects within {@link ChannelOptions#connectTimeout()}, and returns once the channel is open:
   * on TCP, unless the options ask for RDMA first.
   */
  Channel connect(String host, int port) throws InterruptedException;

  /** Connects as {@link #connect(String, int)} does. An unresolved address is looked up. */
  Channel connect(InetSocketAddress peer) throws InterruptedException;

  CompletableFuture<Channel> connectAsync(String host, int port);

  /** Connects from a local TCP address, or with null from any. Cancelling gives the attempt up. */
  CompletableFuture<Channel> connectAsync(
      InetSocketAddress peer, @Nullable InetSocketAddress local);

  /**
   * Tries the way to a listener step by step, and returns the steps up to where it ends. Each pair
   * of ports gets a small packet and one that fills the MTU. The last step says where a busy
   * channel would run. No channel is opened. A listener that takes {@link ConnectRequest}s gets
   * one, whose future then fails.
   */
  List<PathStep> check(InetSocketAddress peer) throws InterruptedException;

  /**
   * Creates a shared receive context that reports to a queue of this domain, and binds it to this
   * endpoint. It inherits {@link #minMultiReceive()} and {@link ChannelOptions#earlyMessages()}.
   */
  SharedReceiveContext createSharedReceiveContext(ArrivalQueue arrivals);

  /**
   * Has this endpoint's channels draw on a context of its domain. Allowed once, before it listens
   * or connects.
   */
  void bind(SharedReceiveContext context);

  int minMultiReceive();

  /** Changes the minimum here, and in the context that is bound. */
  void setMinMultiReceive(int bytes);

  /**
   * Closes its listeners and its channels, which together get one timeout to deliver what was sent.
   */
  @Override
  void close();
}
