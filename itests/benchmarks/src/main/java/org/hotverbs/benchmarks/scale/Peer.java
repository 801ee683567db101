package org.hotverbs.benchmarks.scale;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;

/**
 * One process of the scale rows. It reads commands by line, and answers each with {@code NUMBER
 * done}. It ends with its input.
 */
@SuppressWarnings("SystemOut")
public final class Peer {
  /** A software device carries 8,192 channels, so the channels fill two and have two to spare. */
  private static final List<String> DEVICES = List.of("soft0", "soft1", "soft2", "soft3");

  /** The last first, so that no channel moves to a device that is about to go. */
  private static final List<String> REMOVED = List.of("soft1", "soft0");

  private final DeviceManager manager =
      DeviceManager.open(
          Settings.of(
              Map.of(
                  Settings.SOFTWARE_DEVICES,
                  DEVICES.stream()
                      .map(name -> name + "=127.0.0.1:0")
                      .collect(Collectors.joining(",")))));
  private Endpoint endpoint = openEndpoint();
  private EchoClients clients = new EchoClients(endpoint);

  private Peer() {}

  public static void main(String[] arguments) {
    try {
      new Peer().obey();
    } catch (IOException | InterruptedException | RuntimeException e) {
      e.printStackTrace(System.out);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private void obey() throws IOException, InterruptedException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      System.out.println(answer(line.split(" ", -1)) + " done");
    }
  }

  private int answer(String[] words) throws InterruptedException {
    return switch (words[0]) {
      case "listen" -> EchoServer.start(endpoint);
      case "connect" -> clients.connect(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
      case "failover" -> {
        REMOVED.forEach(manager::remove);
        yield clients.checkResumed();
      }
      case "busy" -> clients.keepBusy(Duration.ofMillis(Long.parseLong(words[1])));
      case "threads" -> takePeakThreads();
      case "reset" -> {
        reset();
        yield 0;
      }
      default -> throw new IllegalArgumentException("there is no command " + words[0]);
    };
  }

  private static int takePeakThreads() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    int peak = threads.getPeakThreadCount();
    threads.resetPeakThreadCount();
    return peak;
  }

  private void reset() {
    endpoint.close();
    for (String name : REMOVED) {
      if (manager.devices().stream().noneMatch(device -> device.name().equals(name))) {
        manager.add(name, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      }
    }
    endpoint = openEndpoint();
    clients = new EchoClients(endpoint);
  }

  private Endpoint openEndpoint() {
    return Endpoint.open(
        manager, ChannelOptions.builder().devices(DEVICES.toArray(String[]::new)).build());
  }
}
