package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command line on an Ascend, with the stand-in libraries and no application. */
class AscendIT {
  @TempDir Path folder;

  @Test
  void theDemoPassesWithItsSwaps() throws Exception {
    Program run =
        hotverbs(AscendStandIn.get().settings(), "demo", "-d", AscendStandIn.DEVICE, "--json");

    JsonObject report = JsonParser.parseString(run.succeeded().out()).getAsJsonObject();
    assertEquals("hns-roce", report.get("driver").getAsString());
    assertTrue(report.get("swaps").getAsInt() > 0 && report.get("completed").getAsLong() > 0);
  }

  @Test
  void devicesAndDoctorGiveTheCauseAndTheFix() throws Exception {
    Map<String, String> settings = new HashMap<>(AscendStandIn.get().settings());
    settings.put(AscendStandIn.CANN_SETTING, "/nowhere");

    String output = hotverbs(settings, "-c", "rdma:devices; rdma:doctor --seconds 0").out();

    assertEquals(
        2,
        output.lines().filter(line -> line.contains("/nowhere/lib64/libruntime.so")).count(),
        output);
  }

  private Program hotverbs(Map<String, String> settings, String... arguments) throws Exception {
    AscendStandIn.plugInto(folder.resolve("sys"));
    String options =
        settings.entrySet().stream()
            .map(setting -> "-D" + setting.getKey() + "=" + setting.getValue())
            .collect(Collectors.joining(" "));
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "JAVA_OPTS=" + options,
                Processes.HOTVERBS,
                "--sysfs",
                folder.resolve("sys").toString()));
    command.addAll(List.of(arguments));
    return Program.start(folder, command).finish();
  }
}
