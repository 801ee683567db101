package org.hotverbs.channel.internal.api;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Readiness;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.hotverbs.channel.internal.session.Acceptor;
import org.hotverbs.channel.internal.session.LocalEndpoint;
import org.hotverbs.channel.internal.session.PendingRequest;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The application's side of a listener. */
public final class ListenerHandle implements Listener, Readiness.Source {
  private static final String NO_CHANNEL = "no channel came";

  private final DomainLoop loop;
  private final Acceptor acceptor;
  private final Duration timeout;
  private final CompletionOrder completions;
  private final Readiness readiness;
  private final WaitQueue waiters;
  private final LinkedQueue<Promise<Channel>> pending = new LinkedQueue<>();
  private final LinkedQueue.Node<Readiness.Source> node = new LinkedQueue.Node<>(this);
  private @Nullable Consumer<? super Channel> handler;

  /** Starts listening. Needs the lock. */
  public ListenerHandle(
      LocalEndpoint endpoint,
      InetSocketAddress address,
      List<? extends LocalEndpoint> owners,
      CompletionOrder completions,
      Readiness readiness) {
    this.completions = completions;
    this.readiness = readiness;
    loop = endpoint.services().loop;
    timeout = endpoint.options().timeout();
    waiters = WaitQueue.forNoDevice(loop);
    acceptor = new Acceptor(endpoint, address, owners, this::changed);
  }

  @Override
  public InetSocketAddress address() {
    return acceptor.address();
  }

  @Override
  public Channel accept(Duration limit) throws InterruptedException {
    loop.lock();
    try {
      if (!waiters.await(this::hasNews, Deadlines.after(limit))) {
        throw Deadlines.timeout(NO_CHANNEL, limit);
      } else if (acceptor.isClosed()) {
        throw refusal();
      }
      return acceptor.take();
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  @Override
  public CompletableFuture<Channel> acceptAsync(Duration limit) {
    Promise<Channel> promise = new Promise<>(completions.another());
    LinkedQueue.Node<Promise<Channel>> place = new LinkedQueue.Node<>(promise);
    loop.run(
        () -> {
          promise.waitAt(place, limit, () -> NO_CHANNEL);
          pending.add(place);
          changed();
        });
    return promise;
  }

  @Override
  public void setHandler(@Nullable Consumer<? super Channel> accepted) {
    loop.run(
        () -> {
          handler = accepted;
          changed();
        });
  }

  @Override
  public @Nullable Runnable nextEvent() {
    Consumer<? super Channel> told = handler;
    if (told == null || !acceptor.hasChannel()) {
      return null;
    }
    Channel channel = acceptor.take();
    changed();
    return () -> told.accept(channel);
  }

  @Override
  public void close() {
    loop.run(
        () -> {
          stopAccepting();
          stop();
        });
  }

  /** Has the application answer each caller, instead of accepting channels. Needs the lock. */
  public void handOut(
      Consumer<PendingRequest> requests,
      @Nullable BiConsumer<? super SocketChannel, ? super ByteBuffer> otherClients) {
    acceptor.handOut(requests, otherClients);
  }

  /** Keeps the port, through which channels may still resume. Needs the lock. */
  public void stopAccepting() {
    acceptor.close();
    changed();
    awaitSettled();
  }

  /** Frees the port. Needs the lock. */
  public void stop() {
    acceptor.stop();
    awaitSettled();
  }

  public boolean isStopped() {
    return acceptor.isStopped();
  }

  private void awaitSettled() {
    if (!loop.control.isCurrentThread()) {
      waiters.awaitUninterruptibly(acceptor::isSettled, Deadlines.after(timeout));
    }
  }

  private boolean hasNews() {
    return acceptor.isClosed() || acceptor.hasChannel();
  }

  private void changed() {
    for (Promise<Channel> next = pending.peek(); next != null && hasNews(); next = pending.peek()) {
      next.leaveQueue();
      if (acceptor.isClosed()) {
        next.failIfUnclaimed(refusal());
      } else if (next.claim()) {
        next.settle(acceptor.take(), null);
      }
    }
    if (handler != null && acceptor.hasChannel()) {
      readiness.add(node);
    }
    waiters.signal();
  }

  private static RdmaException refusal() {
    return new RdmaException(RdmaException.Kind.CLOSED, "the listener was closed");
  }
}
