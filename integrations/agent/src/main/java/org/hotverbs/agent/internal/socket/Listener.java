package org.hotverbs.agent.internal.socket;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.hotverbs.channel.socket.SocketStream;
import org.jspecify.annotations.Nullable;

/**
 * A listed server socket. Some of its connections only ask for a move, and the program must not see
 * them. Many programs fail if a selector promises a connection and there is none, so this accepts
 * before the selector tells.
 */
public final class Listener extends Watched {
  private record Arrival(
      int number, InetSocketAddress client, SocketChannel twin, SocketStream stream) {}

  private final Queue<Arrival> arrivals = new ConcurrentLinkedQueue<>();

  Listener(FileDescriptor fd) {
    super(fd);
  }

  public int accept(FileDescriptor accepted, InetSocketAddress[] client) throws IOException {
    while (true) {
      Arrival next = arrivals.poll();
      if (next != null) {
        Jdk.setNumber(accepted, next.number);
        client[0] = next.client;
        Sockets.addAccepted(new Connection(accepted, next.client, next.twin, next.stream));
        return 1;
      }
      int status = takeFromKernel();
      if (status <= 0) {
        return status;
      }
    }
  }

  @Override
  public boolean isTaken() {
    return true;
  }

  @Override
  int readyEvents() {
    return arrivals.isEmpty() ? 0 : Jdk.IN;
  }

  @Override
  int confirm(int events) {
    return events;
  }

  @Override
  int kernelEvents(int interest) {
    return interest;
  }

  @Override
  int heard(int events) {
    try {
      if (arrivals.isEmpty()) {
        takeFromKernel();
      }
      return (events & ~Jdk.IN) | readyEvents();
    } catch (IOException e) {
      return events; // The program's own accept meets the cause.
    }
  }

  @Override
  @Nullable Lane carrier() {
    return null;
  }

  @Override
  boolean release(FileDescriptor holder) {
    beginClose();
    leaveSelectors();
    turnAway();
    return true;
  }

  /** The monitor keeps the descriptor open meanwhile. */
  private synchronized int takeFromKernel() throws IOException {
    FileDescriptor accepted = new FileDescriptor();
    InetSocketAddress[] client = new InetSocketAddress[1];
    int status = isClosing() ? Jdk.UNAVAILABLE : Jdk.accept(fd, accepted, client);
    if (status > 0) {
      int taken = Jdk.number(accepted);
      try {
        SocketChannel twin = Jdk.channelOn(accepted, client[0]);
        var unused =
            SocketStream.accepted(twin, Sockets.settings().stream())
                .thenAccept(stream -> arrive(taken, client[0], twin, stream));
      } catch (IOException | RuntimeException e) {
        Jdk.close(taken);
        throw e;
      }
    }
    return status;
  }

  private void arrive(
      int taken, InetSocketAddress client, SocketChannel twin, @Nullable SocketStream stream) {
    if (stream != null) {
      arrivals.add(new Arrival(taken, client, twin, stream));
      changed();
      if (isClosing()) {
        turnAway();
      }
    }
  }

  private void turnAway() {
    for (Arrival left = arrivals.poll(); left != null; left = arrivals.poll()) {
      left.stream.close();
    }
  }
}
