package org.hotverbs.shell;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaException;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Parses one command's arguments and runs it. Gogo and the command line both come here. */
public final class Commands {
  private static final Pattern LAUNCHER_OPTION = Pattern.compile("--(sysfs|dev|deploy|etc)(=.*)?");
  // Classes, since the JVM would generate one more at each start for each constructor reference.
  private static final Map<String, Class<? extends RdmaCommand>> BY_NAME = new LinkedHashMap<>();

  static {
    BY_NAME.put("demo", DemoCommand.class);
    BY_NAME.put("devices", DevicesCommand.class);
    BY_NAME.put("drivers", DriversCommand.class);
    BY_NAME.put("add", AddCommand.class);
    BY_NAME.put("remove", RemoveCommand.class);
    BY_NAME.put("bind", BindCommand.class);
    BY_NAME.put("unbind", UnbindCommand.class);
    BY_NAME.put("swap", SwapCommand.class);
    BY_NAME.put("resources", ResourcesCommand.class);
    BY_NAME.put("channels", ChannelsCommand.class);
    BY_NAME.put("events", EventsCommand.class);
    BY_NAME.put("pingpong", PingPongCommand.class);
    BY_NAME.put("soak", SoakCommand.class);
    BY_NAME.put("bench", BenchCommand.class);
    BY_NAME.put("receive", ReceiveCommand.class);
    BY_NAME.put("send", SendCommand.class);
    BY_NAME.put("doctor", DoctorCommand.class);
    BY_NAME.put("conformance", ConformanceCommand.class);
    BY_NAME.put("top", TopCommand.class);
    BY_NAME.put("metrics", MetricsCommand.class);
    BY_NAME.put("settings", SettingsCommand.class);
  }

  private final DeviceManager manager;
  private final Installation installation;

  public Commands(DeviceManager manager, Installation installation) {
    this.manager = manager;
    this.installation = installation;
  }

  public static Set<String> names() {
    return BY_NAME.keySet();
  }

  static CommandSpec specOf(String name) {
    return CommandSpec.forAnnotatedObject(create(name));
  }

  public static void parseSample() {
    new CommandLine(create("devices")).parseArgs();
  }

  /**
   * Runs a command.
   *
   * @throws CommandFailed with the exit status, and a message that has not been printed
   */
  public void run(String name, String[] arguments, Caller caller) {
    PrintStream out = caller.out();
    RdmaCommand command = create(name);
    command.installation = installation;
    CommandLine parser = new CommandLine(command).setCommandName(name).setExpandAtFiles(false);
    parser.registerConverter(
        Path.class,
        text -> {
          if (text.isEmpty()) {
            // An unset variable must not stand for the current folder.
            throw new CommandLine.TypeConversionException(
                "the path is empty; write . for the current folder");
          }
          return caller.folder().resolve(text);
        });
    try {
      if (parser.parseArgs(arguments).isUsageHelpRequested()) {
        parser.usage(out, CommandLine.Help.Ansi.OFF);
      } else {
        command.run(manager, new Output(caller, command.json));
      }
    } catch (CommandLine.ParameterException | IllegalArgumentException e) {
      String hint =
          e instanceof CommandLine.UnmatchedArgumentException
                  && Stream.of(arguments).anyMatch(LAUNCHER_OPTION.asMatchPredicate())
              ? "; the launcher's options go before the command's name"
              : " (see '" + name + " --help')";
      throw new CommandFailed(CommandFailed.WRONG_USAGE, e.getMessage() + hint);
    } catch (RdmaException | IOException e) {
      throw new CommandFailed(CommandFailed.FAILURE, String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CommandFailed(CommandFailed.FAILURE, "interrupted");
    } finally {
      out.flush();
    }
  }

  private static RdmaCommand create(String name) {
    Class<? extends RdmaCommand> type = BY_NAME.get(name);
    if (type == null) {
      throw new CommandFailed(
          CommandFailed.WRONG_USAGE,
          "there is no command '" + name + "'; the commands are " + String.join(", ", names()));
    }
    try {
      return type.getDeclaredConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot create the command " + name, e);
    }
  }
}
