package org.hotverbs.channel;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChannelAllocationTest extends Hosts {
  private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  @ParameterizedTest
  @ValueSource(ints = {64, 20_000})
  void aPolledChannelAllocatesNothing(int length) throws Exception {
    connect(options());
    ByteBuffer buffer = ByteBuffer.allocateDirect(length);
    assertEquals(
        0,
        leastAllocatedBy(
            () -> {
              send(buffer);
              while (server.poll(buffer.clear()) == Channel.NONE) {
                client.poll(buffer);
              }
            }));
  }

  @Test
  void aPolledSharedContextAllocatesNothing() throws Exception {
    open(options(), options());
    ArrivalQueue queue = servers.domain().createArrivalQueue(16);
    SharedReceiveContext context = servers.createSharedReceiveContext(queue);
    connect();
    Memory memory = servers.domain().allocate(64);
    ByteBuffer buffer = ByteBuffer.allocate(64);
    Arrivals arrivals = new Arrivals(1);
    assertEquals(
        0,
        leastAllocatedBy(
            () -> {
              context.post(0, memory, 0, 64);
              send(buffer);
              while (queue.poll(arrivals) == 0) {
                client.poll(buffer);
              }
            }));
  }

  @ParameterizedTest
  @ValueSource(ints = {64, 20_000})
  void anEventLoopAllocatesNothing(int length) throws Exception {
    connect(options());
    ByteBuffer[] parts = {ByteBuffer.allocateDirect(length)};
    int[] taken = {0};
    server.setHandler(
        channel -> {
          taken[0] += channel.borrow().remaining();
          channel.release();
        });
    assertEquals(
        0,
        leastAllocatedBy(
            () -> {
              parts[0].clear();
              for (taken[0] = 0; taken[0] < length; servers.domain().progress()) {
                if (parts[0].hasRemaining()) {
                  client.trySend(parts, 0, 1);
                }
                clients.domain().progress();
              }
            }));
  }

  private void send(ByteBuffer buffer) {
    while (!client.trySend(buffer.clear())) {
      Thread.onSpinWait();
    }
  }

  /**
   * Early rounds load classes and grow buffers, and any may queue for the lock behind a heartbeat.
   */
  private long leastAllocatedBy(Runnable message) {
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 50 && least > 0; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 500; i++) {
        message.run();
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    return least;
  }
}
