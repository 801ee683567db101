package org.hotverbs.tools.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A JDK socket with {@code TCP_NODELAY}, and otherwise its defaults. */
final class SocketTransport implements Transport {
  private static final int PATIENCE_MILLIS = (int) Spinner.PATIENCE.toMillis();

  private final MessagePlan plan;
  private final ServerSocketChannel listener;
  private @Nullable SocketChannel socket;

  SocketTransport(MessagePlan plan) throws IOException {
    this.plan = plan;
    listener = ServerSocketChannel.open();
  }

  @Override
  public int listen(InetAddress address) throws IOException {
    return listener.bind(new InetSocketAddress(address, 0)).socket().getLocalPort();
  }

  @Override
  public Messenger accept() throws IOException {
    listener.socket().setSoTimeout(PATIENCE_MILLIS);
    socket = listener.socket().accept().getChannel();
    return messenger(socket);
  }

  @Override
  public Messenger connect(InetSocketAddress server) throws IOException {
    socket = SocketChannel.open();
    socket.socket().connect(server, PATIENCE_MILLIS);
    return messenger(socket);
  }

  private Messenger messenger(SocketChannel connected) throws IOException {
    connected.setOption(StandardSocketOptions.TCP_NODELAY, true);
    connected.configureBlocking(plan.style() == Style.BLOCKING);
    return new SocketMessenger(connected, plan.size());
  }

  @Override
  public void close() throws IOException {
    try (listener) {
      if (socket != null) {
        socket.close();
      }
    }
  }
}
