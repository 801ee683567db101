package org.hotverbs.manager.internal.handles;

import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;

/** A queue of receives: a queue pair's own, or a shared one. */
abstract class Receives extends WorkQueue<ReceiveBatch> {
  Receives(Child owner, Ledger ledger, CompletionQueueHandle completions, int maxSegments) {
    super(owner, ledger, completions, maxSegments);
  }

  @Override
  final void stage(ReceiveBatch batch, int request, int place) {
    long shape = stageSegments(batch, request, place, true);
    int length = (int) (shape >>> 32);
    long token = ledger.prepare(place, batch.id(request), Opcode.RECEIVE, length, true);
    requests.setRequest(place, token, Opcode.RECEIVE, SendBatch.SIGNALLED, length, (int) shape);
  }
}
