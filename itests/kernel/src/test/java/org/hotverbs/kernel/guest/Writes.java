package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.Threads;

/** A thread that keeps a send queue full of writes until it is stopped or the queue fails. */
final class Writes {
  private final AtomicLong completed = new AtomicLong();
  private final FutureTask<List<Done>> failures;
  private volatile boolean stopping;

  Writes(Connection connection) {
    RemoteRegion target = connection.here().reach(connection.there().memory());
    failures = new FutureTask<>(() -> write(connection.here(), target));
    Threads.daemon("test-writes", failures).start();
  }

  void awaitProgress() {
    long before = completed.get();
    await().atMost(End.PATIENCE).until(() -> completed.get() > before + End.DEPTH);
  }

  /** Returns the writes that failed, once every write has completed exactly once and in order. */
  List<Done> stop() {
    stopping = true;
    return assertDoesNotThrow(() -> failures.get(End.PATIENCE.toSeconds(), TimeUnit.SECONDS));
  }

  private List<Done> write(End end, RemoteRegion target) {
    List<Done> failed = new ArrayList<>();
    long posted = 0;
    while (!stopping || completed.get() < posted) {
      try {
        while (!stopping && posted - completed.get() < End.DEPTH) {
          end.post(new SendBatch().write(posted, end.memory(), 0, 2048, target, 0));
          posted++;
        }
      } catch (RdmaException refused) {
        assertEquals(QueuePair.State.FAILED, end.queuePair().state(), refused::toString);
        stopping = true;
      }
      if (completed.get() < posted) {
        Done done = end.take(1).get(0);
        assertEquals(completed.getAndIncrement(), done.id());
        if (done.status() != Status.SUCCESS) {
          failed.add(done);
        }
      }
    }
    return failed;
  }
}
