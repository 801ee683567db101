package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** After a spell with none of a resource, everything works again. */
@Tag("slow")
class RunningOutIT {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"descriptors", "threads", "heap", "direct"})
  void aProgramSurvivesRunningOutOf(String resource) throws Exception {
    run(RunningOut.class, resource);
  }

  @ParameterizedTest
  @ValueSource(strings = {"descriptors", "threads", "heap", "direct"})
  void channelsSurviveRunningOutOf(String resource) throws Exception {
    run(ChannelsRunningOut.class, resource);
  }

  @Test
  void aWarningWithLittleHeapLeavesLoggingWhole() throws Exception {
    run(WarningWithLittleHeap.class, "heap");
  }

  private void run(Class<?> main, String resource) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(Shortage.JVM_OPTIONS);
    command.addAll(
        List.of(
            "-cp",
            System.getProperty("java.class.path"),
            main.getName(),
            resource,
            folder.resolve("sys").toString()));
    Program child = Program.start(folder, command).finish().succeeded();
    assertTrue(child.err().contains("logging works"), child::toString);
  }
}
