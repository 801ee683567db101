package org.hotverbs.netty.internal;

import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.ConnectRequest;
import org.jspecify.annotations.Nullable;

/** A client that has reached a server channel, and has no connection yet. Thread-safe. */
@SuppressWarnings("FutureReturnValueIgnored")
public abstract sealed class Arrival {
  /** How long a server gives a client to set its link up. */
  public static final int SETUP_MILLIS = 30_000;

  private final InetSocketAddress local;
  private final InetSocketAddress remote;
  private @Nullable CompletableFuture<Connection> connection;

  private Arrival(InetSocketAddress local, InetSocketAddress remote) {
    this.local = local;
    this.remote = remote;
  }

  public static Arrival of(ConnectRequest request, EndpointLease listener) {
    return new OverHotverbs(request, listener);
  }

  public static Arrival ofTcp(SocketChannel socket, ByteBuffer firstBytes) {
    return new OverTcp(socket, firstBytes);
  }

  public final InetSocketAddress localAddress() {
    return local;
  }

  public final InetSocketAddress remoteAddress() {
    return remote;
  }

  /** Makes the connection for an event loop. Later calls return the same one. */
  public final synchronized CompletableFuture<Connection> accept(
      EventLoop loop, EndpointSettings settings, Map<ChannelOption<?>, Object> tcpOptions) {
    if (connection == null) {
      connection = connect(loop, settings, tcpOptions);
    }
    return connection;
  }

  /** Turns the client away, or resets its connection once that has been made. */
  public final synchronized void reject(String reason) {
    if (connection == null) {
      refuse(reason);
    } else {
      connection.thenAccept(made -> made.close(true));
    }
    connection = CompletableFuture.failedFuture(new ClosedChannelException());
  }

  abstract CompletableFuture<Connection> connect(
      EventLoop loop, EndpointSettings settings, Map<ChannelOption<?>, Object> tcpOptions);

  abstract void refuse(String reason);

  private static final class OverHotverbs extends Arrival {
    private final ConnectRequest request;
    private final EndpointLease listener;

    OverHotverbs(ConnectRequest request, EndpointLease listener) {
      super(request.localAddress(), request.peer());
      this.request = request;
      this.listener = listener;
    }

    @Override
    CompletableFuture<Connection> connect(
        EventLoop loop, EndpointSettings settings, Map<ChannelOption<?>, Object> tcpOptions) {
      // The channel resumes through the listener's endpoint, also after the server has closed.
      if (!listener.retain()) {
        return CompletableFuture.failedFuture(new ClosedChannelException());
      }
      return LoopDomain.lease(loop, settings)
          .thenCompose(this::link)
          .exceptionallyCompose(
              failure -> {
                Throwable cause = Loops.cause(failure);
                listener.release();
                refuse("it cannot set the channel up: " + cause.getMessage());
                return CompletableFuture.failedFuture(new IOException(cause.getMessage(), cause));
              });
    }

    @Override
    void refuse(String reason) {
      request.reject(reason);
    }

    private CompletableFuture<Connection> link(EndpointLease own) {
      Runnable release =
          () -> {
            own.release();
            listener.release();
          };
      return CompletableFuture.completedFuture(own.endpoint())
          .thenCompose(request::accept)
          .<Connection>thenApply(channel -> new RdmaConnection(channel, own.progress, release))
          .whenComplete(
              (made, failure) -> {
                if (failure != null) {
                  own.release();
                }
              });
    }
  }

  private static final class OverTcp extends Arrival {
    private final SocketChannel socket;
    private final ByteBuffer firstBytes;

    OverTcp(SocketChannel socket, ByteBuffer firstBytes) {
      super(
          (InetSocketAddress) socket.socket().getLocalSocketAddress(),
          (InetSocketAddress) socket.socket().getRemoteSocketAddress());
      this.socket = socket;
      this.firstBytes = firstBytes;
    }

    @Override
    CompletableFuture<Connection> connect(
        EventLoop loop, EndpointSettings settings, Map<ChannelOption<?>, Object> tcpOptions) {
      CompletableFuture<Connection> made = new CompletableFuture<>();
      TcpFallbacks.accepted(remoteAddress().getAddress());
      try {
        TcpConnection tcp = new TcpConnection(socket, FirstBytes.ofClient(socket, firstBytes), tcpOptions);
        tcp.register(loop)
            .addListener(
                registered -> {
                  if (registered.isSuccess()) {
                    made.complete(tcp);
                  } else {
                    made.completeExceptionally(registered.cause());
                  }
                });
      } catch (RuntimeException e) {
        made.completeExceptionally(e);
      }
      return made;
    }

    @Override
    void refuse(String reason) {
      try {
        socket.close();
      } catch (IOException e) {
        Housekeeping.LOG.log(Level.DEBUG, "cannot close a TCP client's socket", e);
      }
    }
  }
}
