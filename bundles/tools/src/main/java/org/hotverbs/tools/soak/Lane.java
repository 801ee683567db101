package org.hotverbs.tools.soak;

import java.util.List;
import java.util.Set;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;

/**
 * One connection of a soak. Request n is a function of n, so each completion can be checked against
 * what must have happened, in the memory of both ends.
 */
final class Lane {
  static final int WINDOW = 8;

  /** More than the largest MTU, so that some messages take several packets. */
  private static final int SLOT = 4608;

  /** A slot for each request and for each receive, and the word for atomics. */
  static final int BYTES = 2 * WINDOW * SLOT + 64;

  private static final int INDEX_SHIFT = 48;
  private static final long NUMBER_MASK = (1L << INDEX_SHIFT) - 1;
  // Sets the seeds of messages apart from those of requests.
  private static final long MESSAGE = 1L << 63;

  /** What a request can be. */
  enum Kind {
    SEND(Feature.SEND),
    SEND_IMMEDIATE(Feature.SEND, Feature.IMMEDIATE),
    WRITE(Feature.WRITE),
    WRITE_IMMEDIATE(Feature.WRITE, Feature.IMMEDIATE),
    READ(Feature.READ),
    COMPARE_AND_SWAP(Feature.COMPARE_AND_SWAP),
    FETCH_AND_ADD(Feature.FETCH_AND_ADD);

    @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
    private final Set<Feature> needs;

    Kind(Feature... needs) {
      this.needs = Set.of(needs);
    }

    boolean worksOn(RdmaDevice device) {
      return device.capabilities().features().containsAll(needs);
    }
  }

  /** What all lanes share. */
  record Ground(
      MemoryRegion local,
      MemoryRegion peers,
      RemoteRegion remote,
      List<Kind> kinds,
      List<Kind> messageKinds,
      Tally tally) {}

  private final Ground ground;
  private final Tally tally;
  private final QueuePair requester;
  private final QueuePair responder;
  private final long tag;
  private final int base;
  private final Sequence requestOrder;
  private final Sequence receiveOrder;
  private final Sequence messageOrder;
  private final long[] expectedOld = new long[WINDOW];
  private final SendBatch sends = new SendBatch();
  private final ReceiveBatch receives = new ReceiveBatch();
  private long requests;
  private long messages;
  private long receivesPosted;
  private long atomics;
  private long atomicDrift;

  Lane(Ground ground, int index, QueuePair requester, QueuePair responder) {
    this.ground = ground;
    this.tally = ground.tally();
    this.requester = requester;
    this.responder = responder;
    this.tag = (long) index << INDEX_SHIFT;
    this.base = index * BYTES;
    this.requestOrder = new Sequence(tally);
    this.receiveOrder = new Sequence(tally);
    this.messageOrder = new Sequence(tally);
  }

  static int indexOf(long id) {
    return (int) (id >>> INDEX_SHIFT);
  }

  /** Posts all the receives that fit, and all the requests too if more are wanted. */
  void fill(boolean moreRequests) {
    for (receives.clear();
        !ground.messageKinds().isEmpty() && receivesPosted - receiveOrder.next() < WINDOW;
        receivesPosted++) {
      receives.receive(tag | receivesPosted, ground.peers(), receiveSlot(receivesPosted), SLOT);
    }
    for (sends.clear(); moreRequests && requests - requestOrder.next() < WINDOW; requests++) {
      addRequest(requests);
    }
    if ((receives.size() > 0 && responder.post(receives) < receives.size())
        || (sends.size() > 0 && requester.post(sends) < sends.size())) {
      tally.fail("a queue with room refused a request");
    }
  }

  boolean isSettled() {
    return requestOrder.next() == requests && messageOrder.next() == messages;
  }

  /** Counts what never came. A message whose request also failed counts once. */
  void countLosses() {
    tally.lost += Math.max(requestOrder.missing(requests), messageOrder.missing(messages));
  }

  private void addRequest(long number) {
    long id = tag | number;
    int slot = slot(number);
    int length = Payload.lengthFor(id, SLOT);
    MemoryRegion local = ground.local();
    Kind kind = kindOf(number);
    switch (kind) {
      case SEND, SEND_IMMEDIATE -> {
        long seed = MESSAGE | tag | messages;
        Payload.write(local.buffer(), slot, Payload.lengthFor(seed, SLOT), seed);
        sends.send(id, local, slot, Payload.lengthFor(seed, SLOT));
      }
      case WRITE, WRITE_IMMEDIATE -> {
        Payload.write(local.buffer(), slot, length, id);
        sends.write(id, local, slot, length, ground.remote(), slot);
      }
      case READ -> {
        Payload.write(ground.peers().buffer(), slot, length, id);
        sends.read(id, local, slot, length, ground.remote(), slot);
      }
      case COMPARE_AND_SWAP ->
          sends.compareAndSwap(id, local, slot, ground.remote(), counter(), atomics, atomics + 1);
      case FETCH_AND_ADD -> sends.fetchAndAdd(id, local, slot, ground.remote(), counter(), 1);
    }
    switch (kind) {
      case SEND -> messages++;
      case SEND_IMMEDIATE, WRITE_IMMEDIATE -> sends.immediate((int) messages++);
      case COMPARE_AND_SWAP, FETCH_AND_ADD -> expectedOld[(int) (number % WINDOW)] = atomics++;
      case WRITE, READ -> {}
    }
  }

  void requestDone(long id) {
    long number = id & NUMBER_MASK;
    if (!requestOrder.arrive(number, requests)) {
      return;
    }
    tally.completed++;
    int length = Payload.lengthFor(id, SLOT);
    switch (kindOf(number)) {
      case WRITE, WRITE_IMMEDIATE ->
          requireIntact(Payload.matches(ground.peers().buffer(), slot(number), length, id));
      case READ ->
          requireIntact(Payload.matches(ground.local().buffer(), slot(number), length, id));
      case COMPARE_AND_SWAP, FETCH_AND_ADD -> checkAtomic(number);
      case SEND, SEND_IMMEDIATE -> {}
    }
  }

  /** Each atomic adds one, so the old value tells how many were carried out before it. */
  private void checkAtomic(long number) {
    long drift =
        ground.local().buffer().getLong(slot(number)) - expectedOld[(int) (number % WINDOW)];
    if (drift > atomicDrift) {
      tally.duplicated++;
    } else if (drift < atomicDrift) {
      tally.lost++;
    }
    atomicDrift = drift;
  }

  void receiveDone(Completions batch, int index) {
    long receive = batch.id(index) & NUMBER_MASK;
    if (!receiveOrder.arrive(receive, receivesPosted)) {
      return;
    }
    long message;
    if (batch.opcode(index) == Opcode.RECEIVE_WRITE) {
      // The immediate data holds the low half of the message's number.
      message = messageOrder.next() + (batch.immediate(index) - (int) messageOrder.next());
    } else {
      long seed = ground.peers().buffer().getLong(receiveSlot(receive));
      message = seed ^ MESSAGE ^ tag;
      requireIntact(
          batch.length(index) == Payload.lengthFor(seed, SLOT)
              && Payload.matches(
                  ground.peers().buffer(), receiveSlot(receive), batch.length(index), seed));
    }
    if (messageOrder.arrive(message, messages)) {
      Kind kind = ground.messageKinds().get((int) (message % ground.messageKinds().size()));
      requireIntact(
          (kind == Kind.WRITE_IMMEDIATE) == (batch.opcode(index) == Opcode.RECEIVE_WRITE)
              && (kind == Kind.SEND
                  ? !batch.hasImmediate(index)
                  : batch.hasImmediate(index) && batch.immediate(index) == (int) message));
    }
  }

  private void requireIntact(boolean intact) {
    if (!intact) {
      tally.corrupt++;
    }
  }

  private Kind kindOf(long number) {
    return ground.kinds().get((int) (number % ground.kinds().size()));
  }

  private int slot(long number) {
    return base + (int) (number % WINDOW) * SLOT;
  }

  private int receiveSlot(long number) {
    return slot(number) + WINDOW * SLOT;
  }

  private int counter() {
    return base + 2 * WINDOW * SLOT;
  }
}
