package org.hotverbs.metrics;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.standin.SysfsTree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
  @TempDir Path sysfs;

  private DeviceManager start() {
    return DeviceManager.open(Settings.of(Map.of(Settings.SYSFS, sysfs.toString())));
  }

  private static void assertSamples(DeviceManager manager, String... expected) {
    String page = Metrics.page(manager);
    Stream.of(expected)
        .forEach(
            sample ->
                assertTrue(
                    page.lines().anyMatch(sample::equals), () -> sample + " is not in\n" + page));
  }

  @Test
  void portsHaveTheNamesAndUnitsOfNodeExporter() throws IOException {
    String port = "class/infiniband/mlx5_0/ports/1/";
    new SysfsTree(sysfs)
        .file("class/infiniband/mlx5_0/board_id", "a\"b\\c\033[31m")
        .file(port + "state", "4: ACTIVE")
        .file(port + "phys_state", "5: LinkUp")
        .file(port + "rate", "2.5 Gb/sec (1X SDR)")
        .file(port + "counters/port_rcv_data", "1000")
        .file(port + "counters/port_xmit_packets", "18446744073709551615")
        .file(port + "counters/symbol_error", "N/A (no PMA)")
        .file(port + "hw_counters/out_of_buffer", "3")
        .file(port + "hw_counters/odd\"one", "7");
    try (DeviceManager manager = start()) {
      assertSamples(
          manager,
          "node_infiniband_info{board_id=\"a\\\"b\\\\c\uFFFD[31m\",device=\"mlx5_0\",firmware_version=\"\",hca_type=\"\"} 1",
          "node_infiniband_state_id{device=\"mlx5_0\",port=\"1\"} 4.0",
          "node_infiniband_physical_state_id{device=\"mlx5_0\",port=\"1\"} 5.0",
          "node_infiniband_rate_bytes_per_second{device=\"mlx5_0\",port=\"1\"} 3.125E8",
          "node_infiniband_port_data_received_bytes_total{device=\"mlx5_0\",port=\"1\"} 4000.0",
          "node_infiniband_port_packets_transmitted_total{device=\"mlx5_0\",port=\"1\"} 1.8446744073709552E19",
          "node_infiniband_out_of_buffer_drops_total{device=\"mlx5_0\",port=\"1\"} 3.0",
          "hotverbs_port_events_total{device=\"mlx5_0\",name=\"odd\\\"one\",port=\"1\"} 7.0",
          "hotverbs_device_bound{device=\"mlx5_0\"} 0.0");
      assertFalse(Metrics.page(manager).contains("symbol_error"));
    }
  }

  @Test
  void swapsAndResourcesAreCounted() {
    try (DeviceManager manager = start()) {
      manager.device("soft0").open().allocate(8192);
      Duration pause = manager.swap("soft0", "soft").pause();
      assertThrows(RdmaException.class, () -> manager.swap("soft0", sysfs));
      assertSamples(
          manager,
          "hotverbs_device_bound{device=\"soft0\"} 1.0",
          "hotverbs_resources{device=\"soft0\",owner=\"application\",type=\"context\"} 1.0",
          "hotverbs_registered_bytes{device=\"soft0\",owner=\"application\"} 8192.0",
          "hotverbs_swaps_total{result=\"swapped\"} 1.0",
          "hotverbs_swaps_total{result=\"failed\"} 1.0",
          "hotverbs_swap_pause_seconds_bucket{le=\"1.0\"} 1",
          "hotverbs_swap_pause_seconds_count 1",
          "hotverbs_swap_pause_seconds_sum " + pause.toNanos() / 1e9);
    }
  }

  @Test
  void healthFollowsTheDevices() throws IOException {
    try (DeviceManager manager = start();
        Metrics metrics = Metrics.serve(manager, new InetSocketAddress("127.0.0.1", 0))) {
      assertEquals(
          List.of(200, 200, 404),
          List.of(get(metrics, "health"), get(metrics, "metrics"), get(metrics, "other")));
      assertThrows(RdmaException.class, () -> Metrics.serve(manager, metrics.address()));
      manager.unbind("soft0");
      assertEquals(503, get(metrics, "health"));
    }
  }

  private static int get(Metrics metrics, String path) throws IOException {
    URL url = URI.create("http://127.0.0.1:" + metrics.address().getPort() + "/" + path).toURL();
    return ((HttpURLConnection) url.openConnection(java.net.Proxy.NO_PROXY)).getResponseCode();
  }

  @Test
  void eventsReachTheFlightRecorder() {
    try (DeviceManager manager = start();
        Recording recording = new Recording()) {
      recording.start();
      Metrics.record(manager);
      manager.swap("soft0", "soft");
      Path file = sysfs.resolve("recording.jfr");
      await()
          .until(
              () -> {
                recording.dump(file);
                return RecordingFile.readAllEvents(file).stream()
                    .filter(
                        event -> event.getEventType().getName().equals("org.hotverbs.DeviceEvent"))
                    .anyMatch(
                        (RecordedEvent event) ->
                            event.getString("kind").equals("SWAPPED")
                                && event.getString("device").equals("soft0"));
              });
    }
  }
}
