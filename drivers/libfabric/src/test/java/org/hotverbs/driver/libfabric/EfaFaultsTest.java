package org.hotverbs.driver.libfabric;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.hotverbs.conformance.End;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.standin.efa.EfaStandIn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Libfabric's own efa provider, which can report one message's failure several times. */
class EfaFaultsTest {
  private static final int LENGTH = 1 << 20;

  @Test
  void sendsToPeersThatAreGoneCostAnotherPairNothing(@TempDir Path root) throws IOException {
    EfaStandIn standIn = new EfaStandIn(root);
    standIn.plugIn(true);
    Supplier<DeviceManager> host =
        () -> DeviceManager.open(Settings.of(standIn.settings()), List.of(new LibfabricDriver()));
    try (DeviceManager near = host.get();
        DeviceManager far = host.get()) {
      End here = End.open(near.device(EfaStandIn.DEVICE), LENGTH);
      End there = End.open(far.device(EfaStandIn.DEVICE), LENGTH);
      End.connect(here.queuePair(), there.queuePair(), End.patient().build());
      for (int round = 0; round < 8; round++) {
        End left = End.open(near.device(EfaStandIn.DEVICE), LENGTH);
        try (DeviceManager leaving = host.get()) {
          End gone = End.open(leaving.device(EfaStandIn.DEVICE), LENGTH);
          End.connect(left.queuePair(), gone.queuePair(), End.patient().build());
          pass(left, gone);
        }
        for (int i = 0; i < 8; i++) {
          left.post(new SendBatch().send(i, left.memory(), 0, 40_000));
        }
        pass(here, there);
        left.context().close();
      }
      assertTrue(near.device(EfaStandIn.DEVICE).counters(1).get("provider_errors") > 0);
    }
  }

  private static void pass(End from, End to) {
    byte[] sent = from.fill(0, LENGTH);
    to.receive(1, 0, LENGTH);
    from.post(new SendBatch().send(2, from.memory(), 0, LENGTH));
    from.expect(2, Opcode.SEND, LENGTH);
    to.expect(1, Opcode.RECEIVE, LENGTH);
    assertArrayEquals(sent, to.bytes(0, LENGTH));
  }
}
