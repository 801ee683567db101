package org.hotverbs.daemon;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongSupplier;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.shell.Caller;
import org.hotverbs.shell.CommandFailed;
import org.hotverbs.shell.Commands;
import org.hotverbs.shell.Installation;
import org.hotverbs.spi.Threads;
import org.jline.terminal.Terminal;

/**
 * Serves single commands for the manager of a program that was attached to. Its agent shares no
 * classes with this one, and so uses it through the JDK's interfaces.
 */
public final class ManagerServer implements AutoCloseable, LongSupplier {
  private static final System.Logger LOG = System.getLogger(ManagerServer.class.getName());

  private final Daemon daemon;
  private final Thread thread;

  public ManagerServer(Object manager, Path socket) throws IOException {
    Commands commands = new Commands((DeviceManager) manager, Installation.NONE);
    daemon = new Daemon(socket);
    thread = Threads.daemon("attach-listener", () -> serve(commands));
    thread.start();
  }

  /** Returns for how many nanoseconds no command has run. */
  @Override
  public long getAsLong() {
    return daemon.idleNanos();
  }

  @Override
  public void close() throws IOException {
    daemon.close();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void serve(Commands commands) {
    try {
      daemon.serve(new SingleCommands(commands));
    } catch (IOException e) {
      Threads.warn(LOG, "cannot remove the socket of attach", e);
    }
  }

  private record SingleCommands(Commands commands) implements Daemon.Host {
    @Override
    public int run(List<String> command, Caller caller) {
      try {
        commands.run(command.get(0), command.stream().skip(1).toArray(String[]::new), caller);
        return 0;
      } catch (CommandFailed e) {
        caller.err().println(e);
        return e.status;
      }
    }

    @Override
    public void interact(Terminal terminal, Path folder, Caller.Screen screen) throws IOException {
      // Gogo would take over the program's System.out.
      throw new IOException("this socket takes single commands; use 'hotverbs attach --pid'");
    }
  }
}
