package org.hotverbs.kernel.guest;

import java.time.Duration;
import org.hotverbs.kernel.Program;

/** An interface, {@code spare0}, on which a test may make and spoil the device {@code spare}. */
final class SpareDevice implements AutoCloseable {
  private static final Duration PROMPTLY = Duration.ofSeconds(20);

  SpareDevice() {
    Program.run("ip link add spare0 type dummy");
    Program.run("ip address add 10.79.0.1/32 dev spare0");
    Program.run("ip link set spare0 up");
  }

  void plugIn() {
    Program.run("rdma link add spare type rxe netdev spare0");
  }

  /**
   * Deletes the device, which blocks for as long as anybody has it open. Returns how long it took.
   */
  Duration unplug() {
    long start = System.nanoTime();
    Program.start("rdma", "link", "delete", "spare").succeed(PROMPTLY);
    return Duration.ofNanos(System.nanoTime() - start);
  }

  /** Deletes the interface, and with it the device under whatever name. */
  @Override
  public void close() {
    Program.run("ip link delete spare0");
  }
}
