package org.hotverbs.daemon;

import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.felix.gogo.jline.Shell;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Function;
import org.hotverbs.manager.Settings;
import org.hotverbs.spi.Threads;
import org.jline.reader.LineReader;
import org.jline.terminal.Terminal;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;

/** Gogo on a client's terminal. A class of its own, so that commands also run without JLine. */
final class AttachedShell {
  private AttachedShell() {}

  static void run(
      BundleContext context, CommandProcessor gogo, CommandSession session, Terminal terminal)
      throws InterruptedException, ExecutionException {
    Shell shell =
        new Shell(
            new Shell.Context() {
              @Override
              public @Nullable String getProperty(String name) {
                return context.getProperty(name);
              }

              @Override
              public void exit() {
                // Leaving a shell does not stop the daemon.
              }
            },
            gogo);
    session.put(Shell.VAR_TERMINAL, terminal);
    session.put("attached", true);
    // In place of Gogo's own, which needs the home folder that a daemon's user may lack.
    session.put(LineReader.HISTORY_FILE, Path.of(context.getProperty(Settings.STATE), "history"));
    session.put(
        "exit",
        (Function)
            (unused, arguments) -> {
              shell.stop();
              return "";
            });
    // JLine takes an interrupt for Ctrl-C, so the shell runs on a thread that is stopped another
    // way.
    FutureTask<Object> running =
        new FutureTask<>(
            () -> shell.gosh(session, new String[] {"--login", "--noshutdown", "--nohistory"}));
    Thread thread = Threads.daemon("attach-shell", running);
    thread.setContextClassLoader(Terminal.class.getClassLoader());
    thread.start();
    try {
      running.get();
    } finally {
      shell.stop();
      thread.interrupt();
    }
  }
}
