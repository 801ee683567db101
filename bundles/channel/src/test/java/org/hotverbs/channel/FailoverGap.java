package org.hotverbs.channel;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.hotverbs.manager.DeviceManager;

/**
 * Measures the time from a device's removal to the first delivery over TCP. {@code .ci/long} runs
 * it.
 */
public final class FailoverGap extends Hosts {
  private static final int FAILOVERS = 200;

  private FailoverGap() {}

  public static void main(String[] args) throws Exception {
    FailoverGap hosts = new FailoverGap();
    hosts.startHosts();
    hosts.connect(ChannelOptions.builder().timeout(Hosts.SOON).fabric(QUICK_RETURN));
    long[] gaps = new long[FAILOVERS];
    for (int round = 0; round < FAILOVERS; round++) {
      gaps[round] = hosts.gap(round);
    }
    hosts.stopHosts();
    Arrays.sort(gaps);
    System.out.printf(
        "%d failovers: median %.2f ms, p99 %.2f ms, longest %.2f ms%n",
        FAILOVERS,
        gaps[FAILOVERS / 2] / 1e6,
        gaps[FAILOVERS * 99 / 100] / 1e6,
        gaps[FAILOVERS - 1] / 1e6);
  }

  /** The message is sent after the removal, so it cannot have come by the old device. */
  private long gap(int round) throws InterruptedException {
    DeviceManager host = round % 2 == 0 ? clientHost : serverHost;
    awaitWire("shm", client, server);
    String device = (round % 2 == 0 ? client : server).device();
    long start = System.nanoTime();
    host.remove(device);
    client.send(message(round, 64), SOON);
    ByteBuffer delivered = server.receive(SOON);
    long gap = System.nanoTime() - start;
    org.junit.jupiter.api.Assertions.assertEquals(message(round, 64), delivered);
    host.add(device, ANY_PORT);
    return gap;
  }
}
