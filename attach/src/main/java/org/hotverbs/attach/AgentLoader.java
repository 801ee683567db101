package org.hotverbs.attach;

import com.sun.tools.attach.AgentInitializationException;
import com.sun.tools.attach.AgentLoadException;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Finds the agent in a JVM, or loads one through the JVM's own attach. */
final class AgentLoader {
  private static final long PATIENCE_SECONDS = 30;
  private static final String NO_ATTACH =
      "its JVM takes no attach; start it without -XX:+DisableAttachMechanism";

  private AgentLoader() {}

  /** Returns a socket for each manager of the process. */
  static List<Path> sockets(JavaProcess process, Path home) throws IOException {
    process.requireAttachable();
    String prefix = "hotverbs-" + process.identity() + "-";
    for (Path folder : AgentFolder.files(process.temporaryFolder(), prefix + "*")) {
      List<Path> sockets = AgentFolder.sockets(folder);
      if (!sockets.isEmpty()) {
        return sockets;
      }
    }
    requireHarmless(process);
    AgentFolder.sweep(process.temporaryFolder());
    Path folder;
    try {
      folder = Files.createTempDirectory(process.temporaryFolder(), prefix);
    } catch (IOException e) {
      throw new IOException("its /tmp cannot be written; give it one that can: " + e, e);
    }
    List<Path> sockets = List.of();
    try {
      AgentFolder.fill(folder, home);
      loadAgent(process, folder);
      sockets = AgentFolder.sockets(folder);
      Path error = folder.resolve(Agent.ERROR_FILE);
      if (sockets.isEmpty()) {
        throw new IOException(
            Files.exists(error) ? Files.readString(error) : "it has closed Hotverbs");
      }
      return sockets;
    } finally {
      if (sockets.isEmpty()) {
        AgentFolder.remove(folder);
      }
    }
  }

  /**
   * With no socket to the JVM, the JDK asks for one by SIGQUIT. That kills a JVM that has left the
   * signal alone, and makes one that takes no attach print its threads.
   */
  private static void requireHarmless(JavaProcess process) throws IOException {
    if (Files.exists(process.temporaryFolder().resolve(".java_pid" + process.ownPid()))) {
      return;
    }
    String options = process.options();
    if (options.lastIndexOf("+DisableAttachMechanism")
        > options.lastIndexOf("-DisableAttachMechanism")) {
      throw new IOException(NO_ATTACH);
    } else if (!process.takesQuitSignal()) {
      throw new IOException(
          "it runs with -Xrs, and its socket /tmp/.java_pid"
              + process.ownPid()
              + " is gone; asking for another could kill it. Restart it, and keep cleaners of /tmp off that file");
    }
  }

  /**
   * A JVM keeps each jar of an agent on its class path, and may hold it open. So the path is always
   * the same, unless another client is using it.
   */
  private static void loadAgent(JavaProcess process, Path folder) throws IOException {
    Path usual = folder.resolveSibling("hotverbs-agent-" + process.identity());
    Path home = AgentFolder.claim(usual) ? usual : folder;
    try {
      AgentFolder.writeAgent(home);
      Path inside = Path.of("/tmp");
      loadInTime(
          process,
          inside.resolve(home.getFileName()).resolve(AgentFolder.AGENT_JAR),
          inside.resolve(folder.getFileName()));
    } finally {
      if (home.equals(usual)) {
        AgentFolder.remove(usual);
      }
    }
  }

  /** The JDK would wait for ever for a JVM that is frozen. */
  private static void loadInTime(JavaProcess process, Path jar, Path folder) throws IOException {
    FutureTask<Boolean> loading = new FutureTask<>(() -> load(process, jar, folder));
    Thread thread = new Thread(loading, "load-agent");
    thread.setDaemon(true);
    thread.start();
    try {
      loading.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (TimeoutException e) {
      throw new IOException(
          "it has not answered in " + PATIENCE_SECONDS + " s; see whether it hangs", e);
    } catch (InterruptedException e) {
      throw new InterruptedIOException("interrupted");
    }
  }

  private static boolean load(JavaProcess process, Path jar, Path folder) throws IOException {
    try {
      VirtualMachine machine = VirtualMachine.attach(Long.toString(process.pid()));
      try {
        machine.loadAgent(jar.toString(), folder.toString());
        return true;
      } finally {
        machine.detach();
      }
    } catch (AttachNotSupportedException e) {
      throw new IOException(NO_ATTACH + " (" + e.getMessage() + ")", e);
    } catch (AgentLoadException | AgentInitializationException e) {
      throw new IOException(
          "its JVM loads no agent; start it with -XX:+EnableDynamicAgentLoading, on a runtime that has the module java.instrument ("
              + String.valueOf(e.getMessage()).strip()
              + ")",
          e);
    }
  }
}
