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
import java.util.Map;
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
  private static final String FIRST_DEVICE = "soft0";
  private static final String SPARE_DEVICE = "soft1";

  private final DeviceManager manager =
      DeviceManager.open(
          Settings.of(
              Map.of(
                  Settings.SOFTWARE_DEVICES,
                  FIRST_DEVICE + "=127.0.0.1:0," + SPARE_DEVICE + "=127.0.0.1:0")));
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
        manager.remove(FIRST_DEVICE);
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
    if (manager.devices().stream().noneMatch(device -> device.name().equals(FIRST_DEVICE))) {
      manager.add(FIRST_DEVICE, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }
    endpoint = openEndpoint();
    clients = new EchoClients(endpoint);
  }

  private Endpoint openEndpoint() {
    return Endpoint.open(
        manager, ChannelOptions.builder().devices(FIRST_DEVICE, SPARE_DEVICE).build());
  }
}
