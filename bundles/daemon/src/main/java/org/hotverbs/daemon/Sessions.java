package org.hotverbs.daemon;

import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.apache.felix.service.command.Job;
import org.hotverbs.shell.Caller;
import org.hotverbs.shell.CommandFailed;
import org.hotverbs.shell.Commands;
import org.jline.terminal.Terminal;
import org.osgi.framework.BundleContext;

/** Runs a caller's command, script or interactive shell. */
final class Sessions implements Daemon.Host {
  private final BundleContext context;
  private final CommandProcessor gogo;
  private final Supplier<Commands> commands;

  Sessions(BundleContext context, CommandProcessor gogo, Supplier<Commands> commands) {
    this.context = context;
    this.gogo = gogo;
    this.commands = commands;
  }

  @Override
  public int run(List<String> command, Caller caller) {
    return run(command, InputStream.nullInputStream(), caller);
  }

  int run(List<String> command, InputStream in, Caller caller) {
    try {
      if (!command.get(0).equals("-c")) {
        commands.get().run(command.get(0), command.stream().skip(1).toArray(String[]::new), caller);
      } else {
        runScript(command.get(1), in, caller);
      }
      return 0;
    } catch (CommandFailed e) {
      caller.err().println(e);
      return e.status;
    }
  }

  @Override
  public void interact(Terminal terminal, Path folder, Caller.Screen screen) throws Exception {
    CommandSession session =
        open(terminal.input(), terminal.output(), terminal.output(), folder, screen);
    try {
      AttachedShell.run(context, gogo, session, terminal);
    } finally {
      close(session);
    }
  }

  private void runScript(String script, InputStream in, Caller caller) {
    CommandSession session = open(in, caller.out(), caller.err(), caller.folder(), caller.screen());
    try {
      session.put("SCOPE", "rdma:gogo:felix:*");
      session.execute("addcommand context ${.context}");
      if (!caller.screen().outIsTerminal()) {
        session.execute(Attach.PLAIN_GREP);
      }
      Object result = session.execute(script);
      if (result != null) {
        caller.out().println(session.format(result, Converter.INSPECT));
      }
    } catch (CommandFailed e) {
      throw e;
    } catch (Exception e) {
      boolean mistyped =
          Set.of("CommandNotFoundException", "SyntaxError", "EOFError")
              .contains(e.getClass().getSimpleName());
      throw new CommandFailed(
          mistyped ? CommandFailed.WRONG_USAGE : CommandFailed.FAILURE,
          e instanceof InterruptedException
              ? "interrupted"
              : Objects.requireNonNullElse(e.getMessage(), e.toString()));
    } finally {
      close(session);
    }
  }

  private CommandSession open(
      InputStream in, OutputStream out, OutputStream err, Path folder, Caller.Screen screen) {
    CommandSession session = gogo.createSession(in, out, err);
    session.currentDir(folder.toAbsolutePath());
    session.put(Caller.Screen.VARIABLE, screen);
    return session;
  }

  private static void close(CommandSession session) {
    // The list is live: a job that ends takes itself out, and may leave a null in a copy.
    Stream.of(session.jobs().toArray(new Job[0])).filter(Objects::nonNull).forEach(Job::interrupt);
    session.close();
  }
}
