package org.hotverbs.stress;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.hotverbs.conformance.Done;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;

/**
 * What was posted and what came back, judged once all is over. Calls overlap, so each is stamped at
 * its start and end, and only an order that the stamps prove is demanded.
 */
final class Model {
  /**
   * The id of requests in a batch that another thread changes, of which only the count is known.
   */
  static final long UNTRACKED = 0;

  /** A place in a call's batch. */
  record Moment(long start, long end, int index) {
    boolean isBefore(Moment other) {
      return start == other.start ? index < other.index : end < other.start;
    }
  }

  /** One side of a queue pair, or a shared receive queue, whose number is 0. */
  static final class Side {
    private final int number;
    private final BooleanSupplier completionsDropped;

    Side(int number, BooleanSupplier completionsDropped) {
      this.number = number;
      this.completionsDropped = completionsDropped;
    }
  }

  record Request(long id, Side side, Opcode opcode, boolean signalled, Moment posted) {
    @Override
    public String toString() {
      return opcode + " id=" + id + " queuePair=" + side.number;
    }
  }

  private record Ending(Done done, Moment polled) {}

  private final AtomicLong clock = new AtomicLong();
  private final Queue<Request> accepted = new ConcurrentLinkedQueue<>();
  private final Queue<Ending> endings = new ConcurrentLinkedQueue<>();
  private final AtomicLong untracked = new AtomicLong();

  /** Returns a number above all earlier ones, to serve as a time or an id. */
  long next() {
    return clock.incrementAndGet();
  }

  void accepted(Request request) {
    accepted.add(request);
  }

  void acceptedUntracked(int count) {
    untracked.addAndGet(count);
  }

  void polled(long start, List<Done> batch) {
    long end = next();
    for (int i = 0; i < batch.size(); i++) {
      endings.add(new Ending(batch.get(i), new Moment(start, end, i)));
    }
  }

  /** Returns how many completions there were of each opcode and status. */
  Map<String, Long> outcomes() {
    return endings.stream()
        .collect(
            Collectors.groupingBy(
                ending -> ending.done.opcode() + " " + ending.done.status(),
                Collectors.counting()));
  }

  /** Call it when all queues are closed, and the completion queues that are left are drained. */
  void verify() {
    Map<Long, Ending> byId = new HashMap<>();
    for (Ending ending : endings) {
      if (ending.done.id() == UNTRACKED) {
        assertTrue(untracked.decrementAndGet() >= 0, "more completions than accepted requests");
      } else {
        assertNull(byId.put(ending.done.id(), ending), () -> "completed twice: " + ending.done);
      }
    }
    accepted.stream()
        .collect(Collectors.groupingBy(Request::side))
        .values()
        .forEach(
            requests -> {
              requests.forEach(request -> verifyEnding(request, byId.get(request.id)));
              if (requests.get(0).side.number != 0) {
                verifyOrder(requests, byId);
              }
            });
    accepted.forEach(request -> byId.remove(request.id));
    assertEquals(Map.of(), byId, "completed, but never accepted");
  }

  private static void verifyEnding(Request request, Ending ending) {
    if (ending == null) {
      assertTrue(
          !request.signalled || request.side.completionsDropped.getAsBoolean(),
          () -> "lost: " + request);
      return;
    }
    Done done = ending.done;
    assertTrue(
        request.signalled || done.status() != Status.SUCCESS,
        () -> "unsignalled, yet reported: " + request);
    assertEquals(
        request.opcode,
        done.opcode() == Opcode.RECEIVE_WRITE ? Opcode.RECEIVE : done.opcode(),
        request::toString);
    assertTrue(
        request.side.number == 0 || request.side.number == done.queuePair(),
        () -> "on another queue pair: " + request);
  }

  private static void verifyOrder(List<Request> requests, Map<Long, Ending> byId) {
    for (Request later : requests) {
      Ending second = byId.get(later.id);
      if (second == null) {
        continue;
      }
      for (Request earlier : requests) {
        if (earlier.posted.isBefore(later.posted)) {
          Ending first = byId.get(earlier.id);
          // Closing a completion queue drops only the tail, so a gap is a loss even there.
          assertFalse(first == null && earlier.signalled, () -> "lost: " + earlier);
          assertFalse(
              first != null && second.polled.isBefore(first.polled),
              () -> "out of order: " + later + " before " + earlier);
        }
      }
    }
  }
}
