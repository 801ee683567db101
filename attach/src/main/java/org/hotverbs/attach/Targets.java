package org.hotverbs.attach;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.hotverbs.daemon.Attach;
import org.hotverbs.shell.Caller;
import org.hotverbs.shell.Output;
import org.jspecify.annotations.Nullable;

/** The processes that {@code --pid} names, and the manager in them that {@code --manager} does. */
final class Targets {
  private static final int UNCHOSEN = 0;

  private final Path home;
  private final @Nullable List<JavaProcess> named;
  private final int manager;

  Targets(Path home, String pids, @Nullable String manager) {
    this.home = home;
    if (!pids.strip().matches("(?i)all|[1-9]\\d{0,8}(\\s*,\\s*[1-9]\\d{0,8})*")) {
      throw new IllegalArgumentException(
          "--pid takes a process id, several with commas, or 'all', not '" + pids + "'");
    } else if (manager != null && !manager.matches("[1-9]\\d{0,5}")) {
      throw new IllegalArgumentException("--manager takes a number from 1, not '" + manager + "'");
    }
    named =
        pids.strip().equalsIgnoreCase("all")
            ? null
            : Stream.of(pids.split(",", -1))
                .map(pid -> new JavaProcess(Long.parseLong(pid.strip())))
                .toList();
    this.manager = manager == null ? UNCHOSEN : Integer.parseInt(manager);
  }

  /** Fails now if a command would. */
  void requireAttachable() throws IOException {
    for (JavaProcess process : processes()) {
      sockets(process);
    }
  }

  /** Runs a command in each process in turn, and stops at the first that fails. */
  int run(List<String> command, Caller caller) throws IOException {
    Output output = new Output(caller, false);
    List<JavaProcess> processes = processes();
    for (int i = 0; i < processes.size() && !Thread.currentThread().isInterrupted(); i++) {
      JavaProcess process = processes.get(i);
      List<Path> sockets = sockets(process);
      if (named == null || named.size() > 1) {
        output.progress("process " + process.pid() + ", " + process.name() + ":");
      }
      for (Path socket : chosen(sockets, command, output)) {
        int status = Attach.call(socket, command, caller.screen());
        if (status != 0) {
          List<JavaProcess> left = processes.subList(i + 1, processes.size());
          if (!left.isEmpty()) {
            output.progress(
                "hotverbs: stopped at process "
                    + process.pid()
                    + "; not tried: "
                    + String.join(",", left.stream().map(it -> Long.toString(it.pid())).toList()));
          }
          return status;
        }
      }
    }
    return 0;
  }

  private List<JavaProcess> processes() throws IOException {
    List<JavaProcess> processes = named == null ? JavaProcess.all() : named;
    if (processes.isEmpty()) {
      throw new IOException("no JVM of this user runs Hotverbs");
    }
    return processes;
  }

  private List<Path> sockets(JavaProcess process) throws IOException {
    try {
      return AgentLoader.sockets(process, home);
    } catch (IOException e) {
      throw new IOException("cannot attach to process " + process.pid() + ": " + e.getMessage(), e);
    }
  }

  /** A swap that left one manager on the old driver would surprise. */
  private List<Path> chosen(List<Path> sockets, List<String> command, Output output) {
    if (manager > sockets.size()) {
      throw new IllegalArgumentException("--manager must be from 1 to " + sockets.size());
    } else if (manager != UNCHOSEN) {
      return List.of(sockets.get(manager - 1));
    } else if (sockets.size() == 1 || command.get(0).equals("swap")) {
      return sockets;
    }
    output.progress(
        "this is the first of the process's "
            + sockets.size()
            + " managers; --manager N picks another");
    return sockets.subList(0, 1);
  }
}
