package org.hotverbs.kernel.guest;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import org.hotverbs.conformance.End;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.SendBatch;

/** Two connected ends. */
record Connection(End here, End there) {
  static Connection open(RdmaDevice one, RdmaDevice other) {
    return new Connection(End.open(one, 16_384), End.open(other, 16_384)).connect(End.patient());
  }

  /** Connects afresh. */
  Connection connect(ConnectOptions.Builder options) {
    here.queuePair().reset();
    there.queuePair().reset();
    End.connect(here.queuePair(), there.queuePair(), options.build());
    return this;
  }

  /** Shows that the connection works, with a send of several packets. */
  void exchange() {
    there.memory().buffer().put(0, new byte[10_000]);
    byte[] sent = here.fill(0, 10_000);
    there.receive(1, 0, sent.length);
    here.post(new SendBatch().send(2, here.memory(), 0, sent.length));
    here.expect(2, Opcode.SEND, sent.length);
    there.expect(1, Opcode.RECEIVE, sent.length);
    assertArrayEquals(sent, there.bytes(0, sent.length));
  }
}
