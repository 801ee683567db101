package org.hotverbs.attach;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.hotverbs.daemon.Attach;
import org.hotverbs.shell.Caller;
import org.hotverbs.shell.CommandFailed;
import org.hotverbs.shell.Output;
import org.hotverbs.shell.QuitKey;

/** The programs {@code attach} and {@code processes}. The launcher runs them with no framework. */
@SuppressWarnings("SystemOut")
public final class Client {
  private Client() {}

  interface Work {
    int run() throws IOException;
  }

  private record Row(long pid, String name) {}

  /**
   * Returns the exit status. The options are {@code socket}, or {@code pid} and {@code manager}.
   */
  public static int run(Path home, Map<String, String> options, List<String> line) {
    List<String> command = line.subList(1, line.size());
    if (line.get(0).equals("processes")) {
      return report(() -> listProcesses(command));
    }
    Work work = () -> attach(home, options, command);
    return command.isEmpty() ? report(work) : QuitKey.during(command, () -> report(work));
  }

  static int report(Work work) {
    try {
      return work.run();
    } catch (IOException | IllegalArgumentException e) {
      System.err.println("hotverbs: " + Output.printable(String.valueOf(e.getMessage())));
      return e instanceof IOException ? CommandFailed.FAILURE : CommandFailed.WRONG_USAGE;
    }
  }

  private static int attach(Path home, Map<String, String> options, List<String> command)
      throws IOException {
    String pids = options.get("pid");
    if (pids == null) {
      return Attach.run(Path.of(options.getOrDefault("socket", "")), command);
    } else if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
      throw new IOException("--pid needs the module jdk.attach; set JAVA_HOME to a JDK");
    }
    Targets targets = new Targets(home, pids, options.get("manager"));
    if (command.isEmpty()) {
      return Caller.Screen.isTerminal(0) && Caller.Screen.isTerminal(1)
          ? new LocalGogo(targets).interact()
          : new LocalGogo(targets).runScript(Attach.scriptFromInput());
    }
    return command.get(0).equals("-c")
        ? new LocalGogo(targets).runScript(command.get(1))
        : targets.run(command, caller());
  }

  private static int listProcesses(List<String> arguments) throws IOException {
    boolean json = arguments.equals(List.of("--json"));
    if (!json && !arguments.isEmpty()) {
      throw new IllegalArgumentException("processes takes only --json");
    }
    List<Row> rows = new ArrayList<>();
    for (JavaProcess process : JavaProcess.all()) {
      try {
        rows.add(new Row(process.pid(), process.name()));
      } catch (NoSuchFileException ended) {
        // It is no longer one to list.
      }
    }
    Output output = new Output(caller(), json);
    output.result(rows, () -> output.table("PID NAME", rows, it -> List.of(it.pid(), it.name())));
    return 0;
  }

  private static Caller caller() {
    return new Caller(System.out, System.err, Path.of(""), Caller.Screen.ofThisProcess());
  }
}
