package org.hotverbs.itest;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In OSGi, where a bundle cannot see the classes that the recorder generates. */
class FlightRecorderIT {
  @Test
  void theEventsOfChannelsAndDevicesAreRecorded(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("events.jfr");

    String output =
        Program.start(
                folder,
                List.of(
                    "env",
                    "JAVA_OPTS=-XX:StartFlightRecording=filename=" + file,
                    Processes.HOTVERBS,
                    "-c",
                    "rdma:swap soft0 soft; rdma:bench channel lat -n 10"))
            .finish()
            .out();

    Set<String> events =
        RecordingFile.readAllEvents(file).stream()
            .filter(event -> event.getEventType().getCategoryNames().contains("Hotverbs"))
            .map(event -> event.getEventType().getName() + " " + event.getString("device"))
            .collect(toSet());
    assertTrue(
        events.containsAll(
            Set.of("org.hotverbs.ChannelEvent soft0", "org.hotverbs.DeviceEvent soft0")),
        events + "\n" + output);
  }
}
