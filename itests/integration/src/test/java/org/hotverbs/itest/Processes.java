package org.hotverbs.itest;

import com.google.gson.JsonArray;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The processes of one test, and the distribution's commands to run beside them. */
final class Processes {
  static final String HOTVERBS = Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString();

  private final Path folder;
  private final List<Process> started = new ArrayList<>();

  Processes(Path folder) {
    this.folder = folder;
  }

  Program.Running start(List<String> first, String... rest) throws IOException {
    Program.Running running =
        Program.start(folder, Stream.concat(first.stream(), Stream.of(rest)).toList());
    started.add(running.process());
    return running;
  }

  Program hotverbs(String... arguments) throws Exception {
    return start(List.of(HOTVERBS), arguments).finish();
  }

  Program attach(Program.Running jvm, String... command) throws Exception {
    return start(List.of(HOTVERBS, "attach", "--pid", pid(jvm)), command).finish();
  }

  static String pid(Program.Running running) {
    return Long.toString(running.process().pid());
  }

  static JsonArray array(Program program) {
    return JsonParser.parseString(program.out()).getAsJsonArray();
  }

  /** Gently, so that an agent removes its folder. */
  void stop() throws InterruptedException {
    started.forEach(Process::destroy);
    for (Process process : started) {
      process.waitFor();
    }
  }
}
