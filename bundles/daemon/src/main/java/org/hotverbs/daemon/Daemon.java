package org.hotverbs.daemon;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.hotverbs.shell.Caller;
import org.hotverbs.spi.Threads;

/** Serves {@code attach} on a socket, until it is interrupted or closed. */
public final class Daemon implements AutoCloseable {
  /** What a daemon does for its clients. */
  public interface Host {
    /** Runs a command or a script, and returns its exit status. */
    int run(List<String> command, Caller caller);

    /** Runs an interactive shell until it is left or interrupted. */
    void interact(org.jline.terminal.Terminal terminal, Path folder, Caller.Screen screen)
        throws Exception;
  }

  private static final System.Logger LOG = System.getLogger(Daemon.class.getName());
  private static final String CANNOT_ADMIT = "the daemon cannot take a client for now";
  private static final int MAX_SESSIONS = 64;
  private static final Duration DRAIN = Duration.ofSeconds(10);
  private static final Duration WIND_UP = Duration.ofSeconds(3);

  private final Path socket;
  private final ServerSocketChannel server;
  private final Set<ClientSession> sessions = new CopyOnWriteArraySet<>();
  private volatile long lastUse = System.nanoTime();

  public Daemon(Path socket) throws IOException {
    this.socket = socket;
    server = PrivateSocket.listen(socket);
  }

  /** When it ends, running commands get some time to finish, and are then interrupted. */
  public void serve(Host host) throws IOException {
    try {
      boolean failing = false;
      while (true) {
        try {
          admit(host);
          failing = false;
        } catch (ClosedChannelException stopped) {
          throw stopped;
        } catch (IOException | RuntimeException | Error e) {
          if (!failing) {
            Threads.warn(LOG, CANNOT_ADMIT, e);
          }
          failing = true;
          Threads.pauseBeforeRetry();
        }
      }
    } catch (ClosedChannelException stopped) {
      Thread.interrupted();
    } finally {
      close();
      Files.deleteIfExists(socket);
      sessions.stream().filter(ClientSession::neverEnds).forEach(ClientSession::interrupt);
      awaitSessions(DRAIN);
      sessions.forEach(ClientSession::interrupt);
      awaitSessions(WIND_UP);
    }
  }

  private void admit(Host host) throws IOException {
    SocketChannel client = server.accept();
    ClientSession session = null;
    try {
      session = new ClientSession(new Wire(client), host, this::forget);
      if (sessions.size() >= MAX_SESSIONS) {
        // A client that has asked for nothing must not keep others out.
        sessions.stream()
            .filter(ClientSession::isSilent)
            .findFirst()
            .ifPresent(ClientSession::interrupt);
      }
      if (sessions.size() >= MAX_SESSIONS) {
        session.turnAway("the daemon has too many clients; try again later");
      } else {
        sessions.add(session);
        session.start();
      }
    } catch (OutOfMemoryError e) {
      try (client) {
        if (session != null) {
          session.turnAway(ClientSession.shortage(e));
        }
      }
      throw e;
    }
  }

  /** Returns for how long no command has run. */
  long idleNanos() {
    return sessions.stream().allMatch(ClientSession::isSilent) ? System.nanoTime() - lastUse : 0;
  }

  private void forget(ClientSession session) {
    lastUse = System.nanoTime();
    sessions.remove(session);
  }

  private void awaitSessions(Duration limit) {
    long end = System.nanoTime() + limit.toNanos();
    sessions.forEach(session -> session.awaitEnd(end - System.nanoTime()));
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
