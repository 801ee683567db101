package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.link.Sockets;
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
  private final Sockets sockets;
  private final ServerSocketChannel server;
  private final BooleanSupplier makeRoom;
  private final Consumer<FrameSocket> accepted;
  private final SelectionKey key;
  private final Task resume;
  private final Throttle warnings;

  TcpPort(
      DomainServices services,
      InetSocketAddress wanted,
      BooleanSupplier makeRoom,
      Consumer<FrameSocket> accepted) {
    if (wanted.isUnresolved()) {
      throw new IllegalArgumentException(
          "cannot listen on an unknown host; check its name: " + wanted.getHostString());
    }
    loop = services.loop;
    sockets = services.sockets;
    this.makeRoom = makeRoom;
    this.accepted = accepted;
    resume = new Task(loop, this::resume);
    warnings = new Throttle(loop);
    String what = "cannot listen on " + wanted.getHostString() + ":" + wanted.getPort();
    try {
      server = ServerSocketChannel.open();
    } catch (IOException e) {
      throw Failures.of(what, e);
    }
    try {
      server.bind(wanted, BACKLOG).configureBlocking(false);
      address = (InetSocketAddress) server.getLocalAddress();
      key = loop.control.register(server, SelectionKey.OP_ACCEPT, this::accept);
    } catch (IOException | UnsupportedAddressTypeException e) {
      loop.control.close(server);
      throw new RdmaException(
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
        take(caller);
      }
    } catch (IOException | OutOfMemoryError e) {
      pause();
      warnings.warn(this, Failures.of("cannot accept on " + address, e).getMessage());
    }
  }

  private void take(SocketChannel caller) {
    try {
      accepted.accept(FrameSocket.accepted(sockets, caller));
    } catch (IOException alreadyGone) {
      // Nobody has refused it.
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
