package org.hotverbs.runtime;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The launcher's own options, and what follows them. Other commands than {@code serve} and {@code
 * attach} parse their arguments themselves, inside the framework.
 *
 * @param properties for the framework
 */
record Invocation(Map<String, String> properties, List<String> command) {
  static final String DEPLOY = "hotverbs.deploy";
  static final String ETC = "hotverbs.etc";
  static final String STATE = "hotverbs.state";
  static final String PID = "pid";
  static final String SOCKET = "hotverbs.serve.socket";

  private static final Map<String, String> FOLDER_OPTIONS =
      Map.of(
          "--sysfs", "hotverbs.sysfs", "--dev", "hotverbs.dev", "--deploy", DEPLOY, "--etc", ETC);
  private static final Map<String, Map<String, String>> COMMAND_OPTIONS =
      Map.of(
          "shell", Map.of(),
          "serve",
              Map.of("--socket", SOCKET, "--metrics", "hotverbs.serve.metrics", "--state", STATE),
          "attach", Map.of("--socket", "socket", "--pid", PID, "--manager", "manager"));
  private static final Set<String> HELP = Set.of("-h", "--help", "help");
  private static final String VERSION = "--version";
  private static final String OPTIONS_FOLLOW = "; a command's options follow its name";

  static Invocation parse(List<String> arguments) {
    Deque<String> rest = new ArrayDeque<>(arguments);
    Map<String, String> properties =
        takeOptions(rest, FOLDER_OPTIONS, "the launcher" + OPTIONS_FOLLOW);
    FOLDER_OPTIONS.forEach(
        (option, key) -> {
          if (properties.containsKey(key) && !Files.isDirectory(Path.of(properties.get(key)))) {
            throw new IllegalArgumentException(option + " needs a folder that exists");
          }
        });
    if (rest.size() == 2 && rest.getFirst().equals("help")) {
      rest = new ArrayDeque<>(List.of(rest.getLast(), "--help"));
    }
    String name = rest.pollFirst();
    if (name == null) {
      throw new IllegalArgumentException("give a command, such as 'demo'");
    }
    if (name.equals("attach") && !properties.isEmpty()) {
      throw new IllegalArgumentException(
          "the daemon has its own folders; give those options to serve");
    }
    if (COMMAND_OPTIONS.containsKey(name)) {
      properties.putAll(
          takeOptions(
              rest,
              COMMAND_OPTIONS.get(name),
              name.equals("attach") ? name + OPTIONS_FOLLOW : name));
      if (!rest.isEmpty() && HELP.contains(rest.getFirst())) {
        return new Invocation(properties, List.of("--help"));
      } else if (!rest.isEmpty() && !name.equals("attach")) {
        throw new IllegalArgumentException(name + " takes no arguments");
      }
    }
    if (properties.containsKey(PID)
        ? properties.containsKey("socket")
        : properties.containsKey("manager")) {
      throw new IllegalArgumentException(
          "give attach either --socket, or --pid and maybe --manager");
    } else if (name.equals("processes") && rest.stream().anyMatch(HELP::contains)) {
      return new Invocation(properties, List.of("--help"));
    }
    List<String> command = Stream.concat(Stream.of(name), rest.stream()).toList();
    List<String> run = name.equals("attach") ? List.copyOf(rest) : command;
    if (run.indexOf("-c") == 0 && run.size() != 2) {
      throw new IllegalArgumentException("-c takes one script, in quotes");
    }
    return new Invocation(properties, command);
  }

  private static Map<String, String> takeOptions(
      Deque<String> rest, Map<String, String> keys, String whose) {
    Map<String, String> values = new HashMap<>();
    while (!rest.isEmpty()
        && rest.getFirst().startsWith("--")
        && !HELP.contains(rest.getFirst())
        && !rest.getFirst().equals(VERSION)) {
      String[] option = rest.removeFirst().split("=", 2);
      String key = keys.get(option[0]);
      if (key == null) {
        throw new IllegalArgumentException(option[0] + " is not an option of " + whose);
      }
      String value = option.length == 2 ? option[1] : rest.pollFirst();
      if (value == null || value.isEmpty()) {
        throw new IllegalArgumentException(option[0] + " needs a value");
      }
      values.put(key, value);
    }
    return values;
  }

  String name() {
    return command.get(0);
  }

  boolean asksForHelp() {
    return HELP.contains(name());
  }

  boolean asksForVersion() {
    return name().equals(VERSION);
  }
}
