package org.hotverbs.agent.internal.socket;

import java.io.FileDescriptor;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A listed socket, of whose readiness the kernel knows only a part. Once it is taken, its
 * descriptor never blocks, so that all waits for it pass through the agent.
 */
public abstract sealed class Watched permits Connection, Listener {
  final FileDescriptor fd;
  final int number;

  /** Its places in selectors and channel groups, the newest last. */
  final List<EpollSet.Member> memberships = new CopyOnWriteArrayList<>();

  private final Waiter reader = new Waiter(this, Jdk.IN);
  private final Waiter writer = new Waiter(this, Jdk.OUT);
  private volatile boolean closing;

  Watched(FileDescriptor fd) {
    this.fd = fd;
    number = Jdk.number(fd);
  }

  public abstract boolean isTaken();

  /** Returns the events that are ready whatever the kernel says. */
  abstract int readyEvents();

  /**
   * Returns those of some ready events that a selector may promise. Programs then make calls that
   * block.
   */
  abstract int confirm(int events);

  /** Returns those of the events that the kernel should watch for. */
  abstract int kernelEvents(int interest);

  /** Takes what the kernel has reported, and returns what the program should hear of it. */
  abstract int heard(int events);

  /** Returns the lane that carries its bytes, unless TCP does. */
  abstract @Nullable Lane carrier();

  /**
   * Takes the close of one object that holds the descriptor, and returns whether it was the last.
   */
  abstract boolean release(FileDescriptor holder);

  final boolean isReaderCrowded() {
    return reader.isCrowded();
  }

  public final synchronized void setBlocking(boolean blocking) throws IOException {
    if (!isTaken()) {
      Jdk.setBlocking(fd, blocking);
    }
  }

  /**
   * Waits for an event, or less. With 0 there is no time limit.
   *
   * @param isOpen null unless the thread is virtual
   */
  public final void await(int event, long nanos, @Nullable BooleanSupplier isOpen)
      throws IOException {
    (event == Jdk.IN ? reader : writer).await(nanos, isOpen);
  }

  /** Ends all waits. Returns false if the socket is not taken, so that the JDK must do that. */
  public final boolean beginClose() {
    synchronized (this) {
      closing = true;
    }
    reader.wake();
    writer.wake();
    return isTaken();
  }

  final boolean isClosing() {
    return closing;
  }

  /** Has all who wait for it look again. It takes no lock that is held for long. */
  final void changed() {
    reader.wake();
    writer.wake();
    for (EpollSet.Member member : memberships) {
      member.changed();
    }
  }

  final void leaveSelectors() {
    memberships.forEach(EpollSet.Member::leave);
  }
}
