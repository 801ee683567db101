package org.hotverbs.attach;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A process as {@code /proc} shows it. Nothing here disturbs the process. */
record JavaProcess(long pid) {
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
        if (process.user().equals(self().user()) && process.runsHotverbs()) {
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

  /** The JVM's attach begins with a signal that would kill any other program. */
  void requireAttachable() throws IOException {
    try {
      if (!user().equals(self().user())) {
        throw new IOException(
            "it belongs to another user; run attach as that user, as with sudo -u '#"
                + user()
                + "'");
      } else if (!runsHotverbs()) {
        throw new IOException("it is no JVM that runs Hotverbs; 'hotverbs processes' lists those");
      } else if (status("State:")[0].equalsIgnoreCase("T")) {
        throw new IOException("it is stopped; let it go on, as with kill -CONT " + pid);
      }
    } catch (NoSuchFileException e) {
      throw new IOException("there is no such process; 'hotverbs processes' lists them", e);
    }
  }

  /** Returns its main class, module or jar. */
  String name() throws IOException {
    String[] words =
        new String(Files.readAllBytes(file("cmdline")), StandardCharsets.UTF_8).split("\0", -1);
    for (int i = 1; i < words.length; i++) {
      if (WITH_VALUE.contains(words[i])) {
        i++;
      } else if (!words[i].isEmpty() && !words[i].startsWith("-") && !words[i].startsWith("@")) {
        return words[i];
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
  Path temporaryFolder() {
    return file("root/tmp");
  }

  /** Every manager has a thread, and so nothing needs to be announced. */
  private boolean runsHotverbs() throws IOException {
    for (Path thread : AgentFolder.files(file("task"), "*")) {
      if (nameOf(thread).startsWith("hotverbs-")) {
        try (Stream<String> maps = Files.lines(file("maps"), StandardCharsets.ISO_8859_1)) {
          return maps.anyMatch(line -> line.contains("/libjvm.so"));
        }
      }
    }
    return false;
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
