package org.hotverbs.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Function;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DriverStatus;
import org.jline.reader.ParsedLine;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Gives an interactive Gogo session completion, help and a plain answer to a typo. */
@SuppressWarnings("SystemOut")
final class GogoCompletion {
  private GogoCompletion() {}

  static void addTo(CommandSession session, DeviceManager manager) throws Exception {
    addCompletion(session, manager);
    session.put("help", (Function) GogoCompletion::help);
    // Gogo calls this with the words of a command that it cannot find.
    session.put(
        "default",
        (Function)
            (unused, words) -> {
              throw new CommandFailed(
                  CommandFailed.WRONG_USAGE,
                  "there is no command '" + words.get(0) + "'; try help, or exit");
            });
  }

  private static @Nullable Object help(CommandSession session, List<Object> words)
      throws Exception {
    if (words.isEmpty()) {
      for (String name : Commands.names()) {
        String description = Commands.specOf(name).usageMessage().description()[0];
        System.out.printf("%-10s %s%n", name, description.split("[:.](?: |$)", 2)[0]);
      }
      return "help COMMAND tells more. felix:help lists the commands of Felix and Gogo.";
    }
    String name = String.valueOf(words.get(0)).replaceFirst("^rdma:", "");
    return Commands.names().contains(name)
        ? session.execute("rdma:" + name + " --help")
        : ((Function) session.get("felix:help")).execute(session, words);
  }

  /** The second word after swap and bind names a driver, and any other a device. */
  private static List<Object> candidates(CommandSession session, DeviceManager manager)
      throws Exception {
    ParsedLine line = (ParsedLine) session.get(".commandLine");
    String command = line.words().get(0).replaceFirst("^rdma:", "");
    List<Object> names = new ArrayList<>();
    if (line.wordIndex() != 2 || !Set.of("swap", "bind").contains(command)) {
      manager.statuses().forEach(status -> names.add(status.info().name()));
      return names;
    }
    manager.drivers().stream().map(DriverStatus::name).distinct().forEach(names::add);
    if (command.equals("swap")) {
      names.addAll((List<?>) session.execute("__files"));
    }
    return names;
  }

  private static void addCompletion(CommandSession session, DeviceManager manager)
      throws Exception {
    session.put("rdmaNames", (Function) (unused, arguments) -> candidates(session, manager));
    for (String name : Commands.names()) {
      CommandSpec spec = Commands.specOf(name);
      String complete = "complete -c rdma:" + name;
      if (!spec.positionalParameters().isEmpty()) {
        session.execute(complete + " -a 'rdmaNames all'");
      }
      for (OptionSpec option : spec.options()) {
        session.execute(
            complete
                + " -l "
                + option.longestName().substring(2)
                + (option.names().length > 1 ? " -s " + option.shortestName().substring(1) : "")
                + (option.paramLabel().equals("DEV") ? " -a 'rdmaNames all'" : ""));
      }
    }
  }
}
