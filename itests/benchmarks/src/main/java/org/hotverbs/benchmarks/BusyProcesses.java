package org.hotverbs.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Processes that compete for the cores until they are closed. */
final class BusyProcesses implements AutoCloseable {
  // The loop also ends by itself if this JVM is killed. Its test is built into the shell.
  private static final List<String> LOOP = List.of("sh", "-c", "while kill -0 $PPID; do :; done");

  private final List<Child> loops = new ArrayList<>();

  BusyProcesses(int count) throws IOException {
    try {
      while (loops.size() < count) {
        loops.add(new Child(Map.of(), LOOP));
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    loops.forEach(Child::kill);
  }
}
