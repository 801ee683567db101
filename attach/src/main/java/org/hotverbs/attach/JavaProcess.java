package org.hotverbs.attach;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A process as {@code /proc} shows it. Nothing here disturbs the process. */
record JavaProcess(long pid) {
  private static final int SIGQUIT = 3;

  /** The JVM's options whose value is the next argument. */
  private static final Set<String> WITH_VALUE =
      Set.of(
          "-cp",
          "-classpath",
          "--class-path",
          "-p",
          "--module-path",
          "--upgrade-module-path",
          "--add-modules",
          "--add-opens",
          "--add-exports",
          "--add-reads",
          "--limit-modules",
          "--patch-module",
          "--enable-native-access",
          "--source");

  /** Returns this user's JVMs that run Hotverbs. */
  static List<JavaProcess> all() throws IOException {
    List<JavaProcess> found = new ArrayList<>();
    for (Path entry : AgentFolder.files(Path.of("/proc"), "[0-9]*")) {
      JavaProcess process = new JavaProcess(Long.parseLong(entry.getFileName().toString()));
      try {
        if (process.user().equals(self().user()) && process.runsHotverbs() && process.isHotSpot()) {
          found.add(process);
        }
      } catch (IOException | UncheckedIOException endedOrHidden) {
        // It could not be attached to either.
      }
    }
    found.remove(self());
    found.sort(Comparator.comparingLong(JavaProcess::pid));
    return found;
  }

  private static JavaProcess self() {
    return new JavaProcess(ProcessHandle.current().pid());
  }

  /** Checks what can be known of whether the process would serve a client of ours. */
  void requireAttachable() throws IOException {
    try {
      if (!user().equals(self().user())) {
        throw new IOException(
            "it belongs to another user; run attach as that user, as with sudo -u '#"
                + user()
                + "'");
      } else if (!runsHotverbs()) {
        throw new IOException("it is no JVM that runs Hotverbs; 'hotverbs processes' lists those");
      } else if (!isHotSpot()) {
        throw new IOException(
            "its JVM is not HotSpot; OpenJ9 and native images take no attach, so read its metrics instead");
      } else if (status("State:")[0].equalsIgnoreCase("T")) {
        throw new IOException("it is stopped; let it go on, as with kill -CONT " + pid);
      }
    } catch (NoSuchFileException e) {
      throw new IOException("there is no such process; 'hotverbs processes' lists them", e);
    }
  }

  /**
   * Returns its main class, module or jar, and the id of a Spark executor, since those share one.
   */
  String name() throws IOException {
    String[] words =
        new String(Files.readAllBytes(file("cmdline")), StandardCharsets.UTF_8).split("\0", -1);
    for (int i = 1; i < words.length; i++) {
      if (WITH_VALUE.contains(words[i])) {
        i++;
      } else if (!words[i].isEmpty() && !words[i].startsWith("-") && !words[i].startsWith("@")) {
        int id = List.of(words).indexOf("--executor-id") + 1;
        return id > i && id < words.length ? words[i] + " " + words[id] : words[i];
      }
    }
    return words[0];
  }

  /** Returns a name that no later process with this pid has. */
  String identity() throws IOException {
    String stat = Files.readString(file("stat"), StandardCharsets.ISO_8859_1);
    return pid + "-" + stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[19];
  }

  /** Returns the way from here to the process's own {@code /tmp}. */
  Path temporaryFolder() throws IOException {
    if (Files.isReadable(file("root"))) {
      return file("root/tmp");
    } else if (status("NSpid:").length == 1 && mountOfTmp().equals(self().mountOfTmp())) {
      return Path.of("/tmp");
    }
    throw new IOException(
        "it has a /tmp of its own, which Linux closes to a client that lacks its capabilities; give the client the same ones, as with setpriv --ambient-caps, or the service a shared /tmp");
  }

  /** Returns the process's id in its own namespace. */
  String ownPid() throws IOException {
    String[] ids = status("NSpid:");
    return ids[ids.length - 1];
  }

  /** Says whether the JVM itself would get the signal, and not the program or the kernel. */
  boolean takesQuitSignal() throws IOException {
    long caught = Long.parseUnsignedLong(status("SigCgt:")[0], 16);
    return (caught & 1L << (SIGQUIT - 1)) != 0 && hasThread("Signal Dispatch");
  }

  /**
   * Returns the options that can be seen: on the command line, in its files and in the environment.
   */
  String options() throws IOException {
    List<String> words = new ArrayList<>();
    for (String variable : textIfReadable(file("environ")).split("\0", -1)) {
      if (variable.matches("(?s)(JAVA_TOOL|JDK_JAVA|_JAVA)_OPTIONS=.*")) {
        words.addAll(List.of(variable.split("=", 2)[1].split("\\s+", -1)));
      }
    }
    words.addAll(
        List.of(Files.readString(file("cmdline"), StandardCharsets.ISO_8859_1).split("\0", -1)));
    StringBuilder options = new StringBuilder();
    for (String word : words) {
      String name = word.replaceFirst("^(@|-XX:(Flags|VMOptionsFile)=)", "");
      options
          .append(
              name.equals(word)
                  ? word
                  : textIfReadable(file(name.startsWith("/") ? "root" + name : "cwd/" + name)))
          .append('\n');
    }
    return options.toString();
  }

  private static String textIfReadable(Path file) {
    try {
      return Files.isRegularFile(file) ? Files.readString(file, StandardCharsets.ISO_8859_1) : "";
    } catch (IOException closedOrGone) {
      return "";
    }
  }

  /**
   * Returns the device and the folder of the mount that holds {@code /tmp}. Anybody may read that.
   */
  private List<String> mountOfTmp() throws IOException {
    Map<String, List<String>> mounts = new HashMap<>();
    for (String line : Files.readAllLines(file("mountinfo"), StandardCharsets.ISO_8859_1)) {
      List<String> fields = List.of(line.split(" ", -1));
      mounts.put(fields.get(4), fields.subList(2, 4));
    }
    return mounts.getOrDefault("/tmp", mounts.getOrDefault("/", List.of()));
  }

  /** Every manager has a thread, and so nothing needs to be announced. */
  private boolean runsHotverbs() throws IOException {
    return hasThread("hotverbs-");
  }

  /** Threads' names can be read where the process's mappings cannot. */
  private boolean isHotSpot() throws IOException {
    return hasThread("VM Thread");
  }

  private boolean hasThread(String prefix) throws IOException {
    return AgentFolder.files(file("task"), "*").stream()
        .anyMatch(thread -> nameOf(thread).startsWith(prefix));
  }

  private static String nameOf(Path thread) {
    try {
      return Files.readString(thread.resolve("comm"), StandardCharsets.ISO_8859_1);
    } catch (IOException ended) {
      return "";
    }
  }

  private String user() throws IOException {
    return status("Uid:")[1]; // The effective one.
  }

  private String[] status(String label) throws IOException {
    return Files.readAllLines(file("status"), StandardCharsets.ISO_8859_1).stream()
        .filter(line -> line.startsWith(label))
        .map(line -> line.substring(label.length()).strip().split("\\s+", -1))
        .findFirst()
        .orElseThrow(() -> new IOException(file("status") + " has no line " + label));
  }

  private Path file(String name) {
    return Path.of("/proc", Long.toString(pid), name);
  }
}
