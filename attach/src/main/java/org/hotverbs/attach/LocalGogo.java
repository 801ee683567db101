package org.hotverbs.attach;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.felix.gogo.jline.Posix;
import org.apache.felix.gogo.jline.Procedural;
import org.apache.felix.gogo.runtime.CommandProcessorImpl;
import org.apache.felix.gogo.runtime.threadio.ThreadIOImpl;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.apache.felix.service.command.Function;
import org.apache.felix.service.command.Process;
import org.hotverbs.daemon.Attach;
import org.hotverbs.shell.Caller;
import org.hotverbs.shell.Commands;
import org.hotverbs.shell.Output;
import org.hotverbs.shell.QuitKey;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.completer.StringsCompleter;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Runs scripts and the interactive shell for {@code attach --pid}. Gogo takes over {@code
 * System.out}, so it runs here, and only the rdma commands go to the attached JVM.
 */
@SuppressWarnings("SystemOut")
final class LocalGogo {
  private final Targets targets;
  private final CommandProcessorImpl gogo;

  /** Ends a script with the status of a command, which has printed its own message. */
  private static final class Failed extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final int status;

    Failed(int status) {
      super("the command failed", null, false, false);
      this.status = status;
    }
  }

  LocalGogo(Targets targets) {
    this.targets = targets;
    ThreadIOImpl streams = new ThreadIOImpl();
    streams.start();
    gogo = new CommandProcessorImpl(streams);
    for (String name : "each if not new throw try until while break continue".split(" ", -1)) {
      gogo.addCommand("gogo", new Procedural(), name);
    }
    for (String name : "cat echo grep sort sleep head tail wc date clear".split(" ", -1)) {
      gogo.addCommand("gogo", new Posix(gogo), name);
    }
    for (String name : Commands.names()) {
      gogo.addCommand("rdma", (Function) (session, words) -> forward(session, name, words), name);
    }
    gogo.addCommand("rdma", (Function) this::help, "help");
  }

  int runScript(String script) {
    CommandSession session =
        open(System.in, stream(FileDescriptor.out), stream(FileDescriptor.err));
    if (!Caller.Screen.isTerminal(1)) {
      execute(session, Attach.PLAIN_GREP + "; gogo:echo -n");
    }
    return execute(session, script);
  }

  int interact() throws IOException {
    targets.requireAttachable();
    try (Terminal terminal = TerminalBuilder.builder().system(true).build()) {
      // The terminal's own stream would keep a command's output until the next prompt.
      CommandSession session =
          open(terminal.input(), stream(FileDescriptor.out), stream(FileDescriptor.err));
      session.put(".terminal", terminal);
      terminal.handle(Terminal.Signal.INT, signal -> interrupt(session));
      LineReader lines =
          LineReaderBuilder.builder()
              .terminal(terminal)
              .completer(new StringsCompleter(Commands.names()))
              .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
              .build();
      terminal.writer().println("Try channels, or help. Tab completes; exit or Ctrl-D leaves.");
      while (true) {
        try {
          String line = lines.readLine("hotverbs> ").strip();
          if (line.equals("exit")) {
            return 0;
          }
          execute(session, line);
        } catch (UserInterruptException lineDropped) {
          // The next prompt follows.
        } catch (EndOfFileException left) {
          return 0;
        }
      }
    }
  }

  private static void interrupt(CommandSession session) {
    org.apache.felix.service.command.Job job = session.foregroundJob();
    if (job != null) {
      job.interrupt();
    }
  }

  private CommandSession open(InputStream in, OutputStream out, OutputStream err) {
    CommandSession session = gogo.createSession(in, out, err);
    session.put("SCOPE", "rdma:gogo:*");
    session.currentDir(Path.of("").toAbsolutePath());
    return session;
  }

  private static PrintStream stream(FileDescriptor descriptor) {
    return new PrintStream(new FileOutputStream(descriptor), true);
  }

  private static int execute(CommandSession session, String script) {
    try {
      Object result = session.execute(script);
      if (result != null) {
        session.getConsole().println(session.format(result, Converter.INSPECT));
      }
      return 0;
    } catch (Failed e) {
      return e.status;
    } catch (InterruptedException e) {
      return 1;
    } catch (Exception e) {
      System.err.println("hotverbs: " + Output.printable(String.valueOf(e.getMessage())));
      return Set.of("CommandNotFoundException", "SyntaxError", "EOFError")
              .contains(e.getClass().getSimpleName())
          ? 2
          : 1;
    }
  }

  private @Nullable Object help(CommandSession session, List<Object> words) {
    return words.isEmpty()
        ? String.join(", ", Commands.names()) + "\nhelp COMMAND tells more."
        : forward(session, String.valueOf(words.get(0)), List.of("--help"));
  }

  private @Nullable Object forward(CommandSession session, String name, List<Object> words) {
    List<String> command =
        Stream.concat(Stream.of(name), words.stream().map(String::valueOf)).toList();
    Caller.Screen own = Caller.Screen.ofThisProcess();
    boolean piped = !Process.Utils.current().isTty(1);
    Caller caller =
        new Caller(
            System.out,
            System.err,
            Path.of(""),
            new Caller.Screen(
                own.outIsTerminal() && !piped, own.errIsTerminal(), own.color(), own.unicode()));
    Runnable work =
        () -> {
          int status = Client.report(() -> targets.run(command, caller));
          if (status != 0) {
            throw new Failed(status);
          }
        };
    if (name.equals("top") && !piped && session.get(".terminal") != null) {
      QuitKey.during(session, work);
    } else {
      work.run();
    }
    return null;
  }
}
