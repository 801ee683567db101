package org.hotverbs.manager.internal.handles;

import java.lang.System.Logger.Level;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** The application's shared receive queue. */
final class SharedQueueHandle extends Child implements SharedReceiveQueue {
  /** The queue pairs that draw on it; under the control lock. */
  final Set<QueuePairHandle> users = new LinkedHashSet<>();

  private final Receives receives;

  SharedQueueHandle(
      ContextHandle context,
      long handle,
      CompletionQueueHandle completions,
      int depth,
      int maxSegments) {
    super(context, handle);
    receives =
        new Receives(this, new SharedLedger(context.binding, depth), completions, maxSegments) {
          @Override
          void requireReady() {
            requireOpen("shared receive queue");
          }

          @Override
          int submit(Session session) {
            return session.postSharedReceive(handle, requests);
          }

          @Override
          Runnable stopTask(String cause) {
            System.getLogger(SharedQueueHandle.class.getName())
                .log(Level.WARNING, "closing a shared receive queue: " + cause);
            return SharedQueueHandle.this::close;
          }
        };
  }

  CompletionQueueHandle completions() {
    return receives.completions;
  }

  @Override
  public int post(ReceiveBatch batch, int from) {
    return receives.post(batch, from);
  }

  @Override
  void lose(String cause) {
    SessionGuard.inside(gates(), () -> receives.flush(Status.DEVICE_LOST, cause));
  }

  @Override
  void release(@Nullable Session session) {
    List.copyOf(users).forEach(Child::close);
    SessionGuard.inside(
        gates(),
        () -> {
          if (session != null) {
            context.binding.releasing(
                "draining a completion queue", () -> completions().drain(session));
            context.binding.releasing(
                "destroying a shared receive queue",
                () -> session.destroySharedReceiveQueue(handle));
          }
          receives.flush(Status.FLUSHED, "the shared receive queue was closed");
          receives.detach();
        });
    completions().wake();
  }

  @Override
  Resource describe() {
    return context.resource(
        Resource.Type.SHARED_RECEIVE_QUEUE,
        null,
        (long) receives.ledger.depth,
        receives.ledger.outstanding());
  }

  private List<Gate> gates() {
    return List.of(receives.gate, completions().gate);
  }
}
