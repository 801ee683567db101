package org.hotverbs.kernel.nics;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.conformance.End.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.hotverbs.conformance.End;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.hotverbs.rdma.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The events with which hardware gives up a queue or a device. */
class FatalEventsInGuest extends Rig {
  @ParameterizedTest
  @CsvSource({
    "CONNECTX, QP_FATAL, fatal error on the queue pair",
    "CONNECTX, QP_REQ_ERR, invalid request",
    "CONNECTX, QP_ACCESS_ERR, access right",
    "CONNECTX, CQ_ERR, its completion queue",
    "MANA, QP_FATAL, fatal error on the queue pair"
  })
  void anEventFailsItsQueuePairAndNoOther(Nic nic, Shim.Event event, String cause) {
    start(nic);
    End here = end(near);
    End bystander = end(near);
    End there = end(far);
    connect(here, end(far));
    connect(bystander, there);
    here.receive(1, 0, 8);
    Shim.raise(event, here.queuePair());
    String explanation = here.expect(1, Status.FLUSHED).explanation();
    assertTrue(explanation.contains(cause), explanation);
    exchange(there, bystander);
  }

  @Test
  void anErrorOfASharedQueueFailsAllWhoDrawOnIt() {
    start(Nic.CONNECTX);
    End here = end(near);
    SharedReceiveQueue shared = sharedQueue(here);
    QueuePair one = drawingOn(shared, here).queuePair();
    QueuePair other = drawingOn(shared, here).queuePair();
    Shim.raise(Shim.Event.SRQ_ERR, one);
    await().atMost(PATIENCE).until(() -> one.failure().isPresent() && other.failure().isPresent());
    assertTrue(other.failure().orElseThrow().contains("shared receive queue"));
    assertEquals(QueuePair.State.UNCONNECTED, here.queuePair().state());
  }

  @Test
  void anEventThatComesWhileAnotherQueuePairClosesIsNotLost() {
    start(Nic.CONNECTX);
    End here = end(near);
    End closing = drawingOn(sharedQueue(here), here);
    End sender = end(far);
    End victim = end(near);
    connect(sender, closing);
    connect(victim, end(far));
    send(sender);
    victim.receive(5, 0, 8);
    Shim.raiseAtNextStop(Shim.Event.QP_FATAL, victim.queuePair());
    closing.queuePair().close();
    victim.expect(5, Status.FLUSHED);
    closing.expect(0, Opcode.RECEIVE, 8);
  }

  @Test
  void aRemovedDeviceLosesItsRequestsAndLeavesNothingBehind() throws IOException {
    start(Nic.CONNECTX);
    long channels = eventDescriptors();
    End here = end(near);
    sharedQueue(end(near));
    here.receive(1, 0, 8);
    Shim.remove();
    String explanation = here.expect(1, Status.DEVICE_LOST).explanation();
    assertTrue(explanation.contains("fatal error"), explanation);
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                manager.events().stream()
                        .filter(event -> event.kind() == DeviceEvent.Kind.BOUND)
                        .count()
                    == 3);
    assertEquals(channels, eventDescriptors());
    assertEquals(0, Shim.pinnedBytes());

    End again = end(manager.device(near.name()));
    End there = end(far);
    connect(again, there);
    exchange(again, there);
  }

  /** Counts completion channels and the devices' own event descriptors. */
  private static long eventDescriptors() throws IOException {
    try (Stream<Path> all = Files.list(Path.of("/proc/self/fd"))) {
      return all.filter(FatalEventsInGuest::isEventDescriptor).count();
    }
  }

  private static boolean isEventDescriptor(Path link) {
    try {
      return Files.readSymbolicLink(link).toString().contains("infinibandevent");
    } catch (IOException closed) {
      return false;
    }
  }
}
