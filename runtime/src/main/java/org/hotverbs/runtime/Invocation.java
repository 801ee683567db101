package org.hotverbs.runtime;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The launcher's own options, and what follows them. Commands parse their arguments themselves,
 * inside the framework.
 *
 * @param properties for the framework
 */
record Invocation(Map<String, String> properties, List<String> command) {
  static final String DEPLOY = "hotverbs.deploy";

  private static final Map<String, String> FOLDER_OPTIONS =
      Map.of("--sysfs", "hotverbs.sysfs", "--dev", "hotverbs.dev", "--deploy", DEPLOY);
  private static final Set<String> HELP = Set.of("-h", "--help", "help");

  static Invocation parse(List<String> arguments) {
    Map<String, String> properties = new HashMap<>();
    Deque<String> rest = new ArrayDeque<>(arguments);
    while (!rest.isEmpty() && rest.getFirst().startsWith("--") && !HELP.contains(rest.getFirst())) {
      String[] option = rest.removeFirst().split("=", 2);
      String key = FOLDER_OPTIONS.get(option[0]);
      if (key == null) {
        throw new IllegalArgumentException(
            option[0] + " is not an option of the launcher; a command's options follow its name");
      }
      String folder = option.length == 2 ? option[1] : rest.pollFirst();
      if (folder == null || folder.isEmpty() || !Files.isDirectory(Path.of(folder))) {
        throw new IllegalArgumentException(option[0] + " needs a folder that exists");
      }
      properties.put(key, folder);
    }
    List<String> command = List.copyOf(rest);
    if (command.isEmpty()) {
      throw new IllegalArgumentException("give a command, such as 'demo'");
    }
    if (command.get(0).equals("-c") && command.size() != 2) {
      throw new IllegalArgumentException("-c takes one script, in quotes");
    }
    Invocation invocation =
        new Invocation(
            properties,
            command.get(0).equals("help") && command.size() == 2
                ? List.of(command.get(1), "--help")
                : command);
    if (command.get(0).equals("shell") && command.size() > 1 && !invocation.asksForHelp()) {
      throw new IllegalArgumentException("shell takes no arguments");
    }
    return invocation;
  }

  boolean asksForHelp() {
    return HELP.contains(command.get(0))
        || (command.get(0).equals("shell") && HELP.contains(command.get(command.size() - 1)));
  }
}
