package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.Throttle;
import org.hotverbs.rdma.RdmaException;

/** A listening socket. When it cannot accept, callers wait in the kernel's backlog. */
final class TcpPort {
  private static final int BACKLOG = 4096;
  private static final int ACCEPTS_AT_ONCE = 16;
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  final InetSocketAddress address;

  private final DomainLoop loop;
  private final ServerSocketChannel server;
  private final BooleanSupplier makeRoom;
  private final Consumer<ControlSocket> accepted;
  private final SelectionKey key;
  private final Task resume;
  private final Throttle warnings;

  TcpPort(
      DomainLoop loop,
      InetSocketAddress wanted,
      BooleanSupplier makeRoom,
      Consumer<ControlSocket> accepted) {
    if (wanted.isUnresolved()) {
      throw new IllegalArgumentException(
          "cannot listen on an unknown host; check its name: " + wanted.getHostString());
    }
    this.loop = loop;
    this.makeRoom = makeRoom;
    this.accepted = accepted;
    resume = new Task(loop, this::resume);
    warnings = new Throttle(loop);
    String what = "cannot listen on " + wanted.getHostString() + ":" + wanted.getPort();
    try {
      server = ServerSocketChannel.open();
      try {
        server.bind(wanted, BACKLOG).configureBlocking(false);
        address = (InetSocketAddress) server.getLocalAddress();
        key = loop.control.register(server, SelectionKey.OP_ACCEPT, this::accept);
      } catch (IOException e) {
        server.close();
        throw e;
      }
    } catch (IOException e) {
      throw Failures.lacksDescriptors(e)
          ? Failures.of(what, e)
          : new RdmaException(
              RdmaException.Kind.UNAVAILABLE,
              what + "; give an address of this host and a free port: " + e.getMessage(),
              e);
    }
  }

  /** Closes the socket. The port is free for the control loop's next command. */
  void close() {
    resume.cancel();
    loop.control.close(server);
  }

  private void accept() {
    try {
      for (int i = 0; i < ACCEPTS_AT_ONCE && server.isOpen(); i++) {
        if (!makeRoom.getAsBoolean()) {
          pause();
          return;
        }
        SocketChannel caller = server.accept();
        if (caller == null) {
          return;
        }
        accepted.accept(ControlSocket.accepted(loop.control, caller));
      }
    } catch (IOException | OutOfMemoryError e) {
      pause();
      warnings.warn(this, Failures.of("cannot accept on " + address, e).getMessage());
    }
  }

  private void pause() {
    resume.scheduleAfter(PAUSE_NANOS);
    key.interestOps(0);
  }

  private void resume() {
    key.interestOps(SelectionKey.OP_ACCEPT);
  }
}
