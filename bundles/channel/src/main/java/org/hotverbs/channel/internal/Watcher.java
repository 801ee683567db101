package org.hotverbs.channel.internal;

import java.io.EOFException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;

/** One thread that reads the TCP connections of a domain's links, and keeps its channels' time. */
final class Watcher {
  private static final long TICK_MILLIS = 50;

  private final Hub hub;
  private final Selector selector;

  Watcher(Hub hub) {
    this.hub = hub;
    try {
      selector = Selector.open();
    } catch (IOException e) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "cannot open a selector; raise ulimit -n: " + e.getMessage(),
          e);
    }
  }

  void start() {
    Threads.daemon("channel-watcher", this::run).start();
  }

  void watch(Link link) throws IOException {
    link.socket.channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, link);
    wake();
  }

  /** Has it notice a new channel, or finish closing a socket. */
  void wake() {
    selector.wakeup();
  }

  void close() {
    try {
      selector.close();
    } catch (IOException e) {
      Hub.LOG.log(Level.DEBUG, "cannot close a selector", e);
    }
  }

  private void run() {
    long nextTick = System.nanoTime();
    List<Link> ready = new ArrayList<>();
    while (selector.isOpen()) {
      try {
        ready.clear();
        selector.select(
            key -> ready.add((Link) key.attachment()),
            hub.hasChannels() ? Nanos.millisUntil(nextTick) : 0);
        ready.forEach(link -> hub.locked(() -> read(link)));
        if (Nanos.until(nextTick) <= 0) {
          nextTick = Nanos.after(Duration.ofMillis(TICK_MILLIS));
          hub.locked(hub::tick);
        }
      } catch (ClosedSelectorException e) {
        return;
      } catch (IOException | RuntimeException e) {
        Hub.LOG.log(Level.WARNING, "trouble while watching channels", e);
      }
    }
  }

  private static void read(Link link) {
    Connection connection = link.connection;
    if (connection == null) {
      return;
    }
    try {
      Frame frame = link.socket.poll();
      if (frame != null) {
        connection.receive(frame);
      }
    } catch (EOFException e) {
      // A living peer says why it hangs up.
      connection.fail("the peer's process ended without closing the channel");
    } catch (IOException e) {
      connection.loseLink("its TCP connection broke: " + e.getMessage());
    } catch (Violation e) {
      connection.fail(e.getMessage());
    }
  }
}
