package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.hotverbs.rdma.ConnectOptions;
import org.junit.jupiter.api.Test;

/** The transport's tests through shared memory. Those with a relay stay on UDP. */
class SharedTransportTest extends TransportTest {
  @Override
  boolean sharesMemory() {
    return true;
  }

  @Test
  void swapsLoseNothingFromTheRings() {
    connect(ConnectOptions.builder().ackTimeout(22).build());
    exchange(
        7,
        25,
        () -> {
          a.swap();
          b.swap();
        });
    assertTrue(a.counter("shm_sent_packets") > 0 && b.counter("shm_sent_packets") > 0);
    assertEquals(0, a.counter("retransmitted_packets"));
  }
}
