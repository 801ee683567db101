package org.hotverbs.kernel.guest;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.stream.Stream;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Requests;
import org.junit.jupiter.api.Test;

/** Counts the bytes that the calling thread allocates in the driver's data path. */
class AllocationInGuest {
  private static final class Counter implements CompletionSink {
    long successes;

    @Override
    public void sent(long token) {
      successes++;
    }

    @Override
    public void received(
        long token, int queuePairNumber, Opcode opcode, int length, long immediate) {
      successes++;
    }

    @Override
    public void failed(long token, int queuePairNumber, Status status) {
      throw new AssertionError(status);
    }
  }

  @Test
  void postingAndPollingAllocateNothing() throws Exception {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    try (DriverRig rig = new DriverRig(new RxeDriver(), "rxe0", DriverRig.RXE0_ADDRESS)) {
      long sender = rig.queuePair();
      long receiver = rig.queuePair();
      rig.connect(sender, receiver);
      Requests receive = rig.request(0, Opcode.RECEIVE, 0, 64, 8);
      Requests[] sends =
          Stream.of(
                  Opcode.SEND,
                  Opcode.WRITE,
                  Opcode.READ,
                  Opcode.COMPARE_AND_SWAP,
                  Opcode.FETCH_AND_ADD)
              .map(opcode -> rig.request(0, opcode, 0, 0, 8))
              .toArray(Requests[]::new);
      Counter counter = new Counter();
      long[] allocated = new long[2];
      // The first pass links and compiles.
      for (int pass = 0; pass < allocated.length; pass++) {
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int round = 0; round < 1000; round++) {
          long goal = counter.successes + rig.session.postReceive(receiver, receive);
          for (Requests send : sends) {
            goal += rig.session.postSend(sender, send);
          }
          while (counter.successes < goal && !Thread.currentThread().isInterrupted()) {
            rig.session.poll(rig.cq, counter, Requests.MAX_BATCH, true);
          }
        }
        allocated[pass] = threads.getCurrentThreadAllocatedBytes() - before;
      }
      assertEquals(12_000, counter.successes);
      assertEquals(0, allocated[1]);
    }
  }
}
