package org.hotverbs.shell;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.apache.felix.service.command.CommandSession;
import org.hotverbs.spi.Threads;
import org.jline.terminal.Attributes;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.NonBlockingReader;

/** Lets {@code q} and Ctrl-C end a command that fills the screen, by interrupting its thread. */
public final class QuitKey {
  private static final int CONTROL_C = 3;
  private static final long POLL_MILLIS = 50;

  private final Terminal terminal;
  private final Thread command = Thread.currentThread();
  private volatile boolean ended;

  private QuitKey(Terminal terminal) {
    this.terminal = terminal;
  }

  /** Runs {@code top}, and watches the keys of the session's terminal meanwhile. */
  public static void during(CommandSession session, Runnable top) {
    new QuitKey((Terminal) session.get(".terminal"))
        .run(
            () -> {
              top.run();
              return 0;
            });
  }

  /** Runs a command line's work, and watches the keys if it is {@code top} on a terminal. */
  public static int during(List<String> command, IntSupplier work) {
    if (!command.get(0).equals("top")
        || !Caller.Screen.isTerminal(0)
        || !Caller.Screen.isTerminal(1)) {
      return work.getAsInt();
    }
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(
        Terminal.class.getClassLoader()); // JLine finds its providers there.
    try (Terminal terminal = TerminalBuilder.builder().system(true).build()) {
      return new QuitKey(terminal).run(work);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  private int run(IntSupplier work) {
    Attributes saved = terminal.getAttributes();
    Attributes keys = new Attributes(saved);
    keys.setLocalFlag(Attributes.LocalFlag.ICANON, false);
    keys.setLocalFlag(Attributes.LocalFlag.ECHO, false);
    keys.setLocalFlag(Attributes.LocalFlag.ISIG, false);
    keys.setControlChar(Attributes.ControlChar.VMIN, 1);
    keys.setControlChar(Attributes.ControlChar.VTIME, 0);
    terminal.setAttributes(keys);
    CompletableFuture<?> watching =
        CompletableFuture.runAsync(this::watch, task -> Threads.daemon("quit-key", task).start());
    try {
      return work.getAsInt();
    } finally {
      ended = true;
      // The watcher must not take the first key of the next command, or interrupt that.
      watching.join();
      Thread.interrupted();
      terminal.setAttributes(saved);
    }
  }

  private void watch() {
    try {
      while (!ended) {
        int key = terminal.reader().read(POLL_MILLIS);
        if (key == 'q' || key == 'Q' || key == CONTROL_C || key == NonBlockingReader.EOF) {
          break;
        }
      }
    } catch (IOException e) {
      System.getLogger(QuitKey.class.getName()).log(System.Logger.Level.DEBUG, "no terminal", e);
    }
    if (!ended) {
      command.interrupt();
    }
  }
}
