package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashMap;
import java.util.Map;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/** Reads new sockets that cannot go to the application yet, on one thread that ends when idle. */
final class Doorman {
  /** What is to be settled on one socket. Both calls come on the doorman's thread. */
  interface Visit {
    /** Reads what has come, and returns whether the visit is over. */
    boolean proceed();

    long deadline();

    /** The socket is no longer watched. */
    void end();
  }

  private static final int MAX_VISITS = 4096;
  private static final long LOOK_MILLIS = 50;
  private static final int IDLE_LOOKS = 20;

  private static @Nullable Selector selector;

  private Doorman() {}

  static synchronized void watch(SocketChannel socket, Visit visit) throws IOException {
    Selector own = selector;
    if (own == null) {
      Selector opened = Selector.open();
      Threads.daemon("stream-doorman", () -> serve(opened)).start();
      selector = opened;
      own = opened;
    } else if (own.keys().size() >= MAX_VISITS) {
      throw new IOException(MAX_VISITS + " connections have yet to finish their greeting");
    }
    socket.register(own, SelectionKey.OP_READ, visit);
    own.wakeup();
  }

  private static void serve(Selector own) {
    Map<SelectionKey, Visit> over = new LinkedHashMap<>();
    try (own) {
      for (int idle = 0;
          idle < IDLE_LOOKS || !retire(own);
          idle = own.keys().isEmpty() ? idle + 1 : 0) {
        own.select(LOOK_MILLIS);
        for (SelectionKey key : own.keys()) {
          Visit visit = (Visit) key.attachment();
          boolean late = Deadlines.until(visit.deadline()) <= 0;
          if (((late || own.selectedKeys().contains(key)) && visit.proceed()) || late) {
            over.put(key, visit);
          }
        }
        over.keySet().forEach(SelectionKey::cancel);
        // A socket may block or be closed only once the selector has seen its key go.
        own.selectNow();
        own.selectedKeys().clear();
        over.values()
            .forEach(
                visit -> Threads.attempt(Background.LOG, "cannot take a connection", visit::end));
        over.clear();
      }
    } catch (IOException e) {
      Threads.warn(Background.LOG, "cannot watch new connections", e);
    } finally {
      synchronized (Doorman.class) {
        selector = selector == own ? null : selector;
      }
    }
  }

  private static synchronized boolean retire(Selector own) {
    if (own.keys().isEmpty()) {
      selector = null;
    }
    return selector == null;
  }
}
