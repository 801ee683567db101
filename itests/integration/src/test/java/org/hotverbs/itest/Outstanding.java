package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Set;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.conformance.Sleeper;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;

/** A connection with a send, a receive and a sleeping thread outstanding, to be finished later. */
public final class Outstanding {
  public final End here;
  public final End there;
  private final QueueAddress address;
  private final Sleeper sleeper;

  public Outstanding(RdmaDevice device) {
    here = End.open(device, 20_000);
    there = End.open(device, 20_000);
    End.connect(here.queuePair(), there.queuePair(), End.patient().ackTimeout(20).build());
    address = here.queuePair().address();
    here.post(new SendBatch().send(1, here.memory(), 10_000, 8));
    here.receive(2, 0, 9000);
    sleeper = Sleeper.on(here.completions());
  }

  /** Checks that all three carry on, on the same queue numbers. */
  public void finish() {
    byte[] sent = there.fill(0, 9000);
    there.post(new SendBatch().send(3, there.memory(), 0, 9000));
    Done woken = sleeper.completion();
    assertEquals(
        List.of(2L, Status.SUCCESS, here.queuePair().number()),
        List.of(woken.id(), woken.status(), woken.queuePair()));
    assertArrayEquals(sent, here.bytes(0, 9000));
    there.expect(3, Opcode.SEND, 9000);
    there.receive(4, 10_000, 8);
    here.expect(1, Opcode.SEND, 8);
    there.expect(4, Opcode.RECEIVE, 8);
    assertEquals(address, here.queuePair().address());
    here.context().close();
    there.context().close();
  }

  /** Checks that both requests ended once, with an error that names the cause. */
  public void expectLoss(String cause) {
    List<Done> flushed = List.of(sleeper.completion(), here.take(1).get(0));
    assertEquals(Set.of(1L, 2L), Set.copyOf(Done.ids(flushed)));
    for (Done done : flushed) {
      assertEquals(Status.DEVICE_LOST, done.status());
      assertTrue(done.explanation().contains(cause), done.explanation());
    }
    assertEquals(
        RdmaException.Kind.DEVICE_LOST,
        assertThrows(RdmaException.class, here::expectNothing).kind());
    assertTrue(
        assertThrows(RdmaException.class, () -> here.receive(5, 0, 1))
            .getMessage()
            .contains(cause));
    here.context().close();
  }
}
