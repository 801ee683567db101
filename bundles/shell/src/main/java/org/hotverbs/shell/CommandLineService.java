package org.hotverbs.shell;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.hotverbs.manager.DeviceManager;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/**
 * Runs {@code COMMAND ARG...} or {@code -c SCRIPT} for the launcher, and returns the exit status.
 * The service has a JDK type, since the launcher sees no bundle's classes.
 */
@Component(service = ToIntFunction.class, property = "hotverbs.service=command-line")
@SuppressWarnings("SystemOut")
public final class CommandLineService implements ToIntFunction<List<String>> {
  private final DeviceManager manager;
  private final CommandProcessor gogo;

  @Activate
  public CommandLineService(@Reference DeviceManager manager, @Reference CommandProcessor gogo) {
    this.manager = manager;
    this.gogo = gogo;
  }

  @Override
  public int applyAsInt(List<String> arguments) {
    try {
      if (arguments.get(0).equals("-c")) {
        runScript(arguments.get(1));
      } else {
        Commands.run(
            manager,
            arguments.get(0),
            arguments.stream().skip(1).toArray(String[]::new),
            System.out,
            System.err);
      }
      return 0;
    } catch (CommandFailed e) {
      System.err.println(e);
      return e.status;
    }
  }

  private void runScript(String script) {
    // System.out is Gogo's own switch between sessions; passing it here would make a loop.
    try (CommandSession session =
        gogo.createSession(
            System.in,
            new java.io.FileOutputStream(java.io.FileDescriptor.out),
            new java.io.FileOutputStream(java.io.FileDescriptor.err))) {
      session.put("SCOPE", "rdma:gogo:felix:*");
      session.execute("addcommand context ${.context}");
      Object result = session.execute(script);
      if (result != null) {
        System.out.println(
            session.format(result, org.apache.felix.service.command.Converter.INSPECT));
      }
    } catch (CommandFailed e) {
      throw e;
    } catch (Exception e) {
      boolean mistyped =
          Set.of("CommandNotFoundException", "SyntaxError", "EOFError")
              .contains(e.getClass().getSimpleName());
      throw new CommandFailed(
          mistyped ? CommandFailed.WRONG_USAGE : CommandFailed.FAILURE,
          Objects.requireNonNullElse(e.getMessage(), e.toString()));
    }
  }
}
