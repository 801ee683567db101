package org.hotverbs.channel.internal.loop;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that serves a domain's listeners, quiet sessions and timers, so that handshakes
 * and heartbeats go on whatever the application does. It runs everything under the lock, one piece
 * at a time.
 */
public final class ControlLoop {
  private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);

  private final DomainLoop loop;
  private final Selector selector;
  private final Thread thread = ServiceThread.create("channel-control", this::turn);
  private final Consumer<SelectionKey> serve = this::serve;

  // Guarded by its own monitor, since other domains add to it.
  private final Queue<Runnable> commands = new ArrayDeque<>();
  private boolean stopped;

  // Guarded by the domain's lock.
  private boolean sleeping;
  private long sleepsUntil;
  private boolean closed;

  ControlLoop(DomainLoop loop) {
    this.loop = loop;
    try {

      // The JDK's first close of a socket needs descriptors, and never works again if it had none.
      SocketChannel.open().close();
      selector = Selector.open();
    } catch (IOException | OutOfMemoryError e) {
      throw Failures.of("cannot open a domain", e);
    }
  }

  void start() {
    try {
      thread.start();
    } catch (OutOfMemoryError e) {
      closeSelector();
      throw Failures.of("cannot open a domain", e);
    }
  }

  /** Has a task run whenever a socket is ready. Needs the lock. */
  public SelectionKey register(SelectableChannel socket, int interest, Runnable whenReady)
      throws ClosedChannelException {
    SelectionKey key = socket.register(selector, interest, whenReady);
    wake();
    return key;
  }

  /** Closes a socket. Its descriptor is free once this thread has looked. Needs the lock. */
  public void close(SelectableChannel socket) {
    try {
      socket.close();
    } catch (IOException e) {
      loop.log(Level.DEBUG, "cannot close a channel's socket: " + e);
    }
    wake();
  }

  /**
   * Has a command run after the next look at the sockets. Any thread may call this, under any lock.
   * Returns false if the thread has ended.
   */
  public boolean execute(Runnable command) {
    synchronized (commands) {
      if (stopped) {
        return false;
      }
      commands.add(command);
      if (commands.size() == 1) {
        selector.wakeup();
      }
      return true;
    }
  }

  public boolean isCurrentThread() {
    return Thread.currentThread().equals(thread);
  }

  /** Lets the thread end once no timer is left. Needs the lock. */
  public void close() {
    closed = true;
    wake();
  }

  /** Has the thread see a change to a socket's interests. Needs the lock. */
  public void wake() {
    if (sleeping && !isCurrentThread()) {
      sleeping = false;
      selector.wakeup();
    }
  }

  void wakeBy(long deadline) {
    if (deadline - sleepsUntil < 0) {
      wake();
    }
  }

  private boolean turn() throws IOException {
    int due;
    synchronized (commands) {
      due = commands.size();
    }
    long sleep = planSleep();
    if (sleep < 0) {
      closeSelector();
      return false;
    }
    // A timer is judged only by a time before which all that had arrived has been read.
    long now = System.nanoTime();
    if (sleep == 0 || due > 0) {
      selector.selectNow(serve);
    } else {
      selector.select(serve, (sleep + MILLISECOND - 1) / MILLISECOND);
    }
    for (int i = 0; i < due; i++) {
      runLocked(nextCommand());
    }
    while (runTimer(now)) {}
    return true;
  }

  /** Returns how long the thread may sleep, or a negative number if it is to end. */
  private long planSleep() {
    loop.lock();
    try {
      Task next = loop.timers.earliest();
      if (closed && next == null && stopIfNoCommands()) {
        return -1;
      }
      sleepsUntil = next == null ? Deadlines.never() : next.deadline;
      sleeping = true;
      return Math.max(
          0, Math.min(closed ? 10 * MILLISECOND : Long.MAX_VALUE, Deadlines.until(sleepsUntil)));
    } finally {
      loop.unlock();
    }
  }

  private boolean stopIfNoCommands() {
    synchronized (commands) {
      stopped = commands.isEmpty();
      return stopped;
    }
  }

  private @Nullable Runnable nextCommand() {
    synchronized (commands) {
      return commands.poll();
    }
  }

  private void serve(SelectionKey key) {
    runLocked((Runnable) key.attachment());
  }

  private void runLocked(@Nullable Runnable action) {
    if (action != null) {
      loop.run(action);
    }
  }

  private boolean runTimer(long now) {
    loop.lock();
    try {
      sleeping = false;
      Task next = loop.timers.earliest();
      if (next == null || next.deadline - now > 0) {
        return false;
      }
      loop.timers.remove(next);
      next.run();
      return true;
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  private void closeSelector() {
    try {
      selector.close();
    } catch (IOException e) {
      Log.warn("cannot close a selector", e);
    }
  }
}
