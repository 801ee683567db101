package org.hotverbs.kernel.nics;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.hotverbs.conformance.End;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.junit.jupiter.api.AfterEach;

/** Two NICs of the profile that a test picks, and what the binding logs about them. */
abstract class Rig {
  private static final Logger BINDING = Logger.getLogger("org.hotverbs.ibverbs");

  private final List<String> logged = new CopyOnWriteArrayList<>();
  private final Handler log =
      new Handler() {
        @Override
        public void publish(LogRecord entry) {
          logged.add(entry.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  DeviceManager manager;
  RdmaDevice near;
  RdmaDevice far;

  final void start(Nic nic) {
    BINDING.addHandler(log);
    manager = nic.start();
    near = manager.device(nic.device(0));
    far = manager.device(nic.device(1));
  }

  @AfterEach
  final void stop() {
    BINDING.removeHandler(log);
    if (manager != null) {
      manager.close();
    }
  }

  final void assertLogged(int times, String words) {
    assertEquals(
        times, logged.stream().filter(line -> line.contains(words)).count(), logged::toString);
  }

  static End end(RdmaDevice device) {
    return end(device, ContextOptions.builder());
  }

  static End end(RdmaDevice device, ContextOptions.Builder options) {
    RdmaContext context = device.open(options.build());
    CompletionQueue completions = context.createCompletionQueue(64);
    return new End(
        context,
        completions,
        context.createQueuePair(
            QueuePairOptions.builder(completions).sendDepth(8).receiveDepth(8).build()),
        context.allocate(4096, Access.REMOTE_READ, Access.REMOTE_WRITE));
  }

  /** Returns a shared queue of the end's, with receives numbered 0 and 1. */
  static SharedReceiveQueue sharedQueue(End end) {
    SharedReceiveQueue shared = end.context().createSharedReceiveQueue(end.completions(), 2, 1);
    assertEquals(
        2,
        shared.post(
            new ReceiveBatch().receive(0, end.memory(), 0, 8).receive(1, end.memory(), 8, 8)));
    return shared;
  }

  /** Returns the end with a new queue pair that draws on the shared queue. */
  static End drawingOn(SharedReceiveQueue shared, End end) {
    return new End(
        end.context(),
        end.completions(),
        end.context()
            .createQueuePair(
                QueuePairOptions.builder(end.completions())
                    .sendDepth(1)
                    .sharedReceiveQueue(shared)
                    .build()),
        end.memory());
  }

  static void connect(End one, End other) {
    End.connect(one.queuePair(), other.queuePair(), End.patient().build());
  }

  static void send(End from) {
    from.post(new SendBatch().send(9, from.memory(), 0, 8));
    from.expect(9, Opcode.SEND, 8);
  }

  static void exchange(End from, End to) {
    to.receive(1, 0, 8);
    send(from);
    to.expect(1, Opcode.RECEIVE, 8);
  }
}
