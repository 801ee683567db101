package org.hotverbs.stress;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.hotverbs.rdma.LocalMemory;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;

/** One thread's random batches, valid and not, which it posts and tells the model of. */
final class Posts {
  private record Planned(long id, Opcode opcode, boolean signalled, boolean valid) {}

  private final Model model;
  private final Random random;
  private final SendBatch sends = new SendBatch();
  private final ReceiveBatch receives = new ReceiveBatch();

  Posts(Model model, Random random) {
    this.model = model;
    this.random = random;
  }

  void send(Link link) {
    sends.clear();
    MemoryRegion memory = link.near().site().regions.pick(random, 1);
    List<Planned> plan =
        Stream.generate(
                () -> random.nextInt(24) == 0 ? addInvalid(link, memory) : addValid(link, memory))
            .limit(1 + random.nextInt(6))
            .toList();
    post(link.near().sends(), plan, from -> link.near().queue().post(sends, from));
  }

  void receive(Site.Pair pair) {
    receives.clear();
    MemoryRegion memory = pair.site().regions.pick(random, 1);
    try (LocalMemory slice =
        random.nextInt(32) == 0 ? pair.site().pools.pick(random, 1).acquire() : null) {
      List<Planned> plan =
          Stream.generate(() -> addReceive(slice != null ? slice : memory))
              .limit(1 + random.nextInt(6))
              .toList();
      post(pair.receives(), plan, from -> pair.receiver().post(receives, from));
    }
  }

  private void post(Model.Side side, List<Planned> plan, java.util.function.IntUnaryOperator call) {
    int from = random.nextInt(8) == 0 ? random.nextInt(-1, plan.size() + 2) : 0;
    long start = model.next();
    int count = call.applyAsInt(from);
    long end = model.next();
    assertTrue(from >= 0 && count >= 0 && from + count <= plan.size(), "accepted beyond the batch");
    for (int i = from; i < from + count; i++) {
      Planned request = plan.get(i);
      assertTrue(request.valid, () -> "accepted, though invalid: " + request);
      model.accepted(
          new Model.Request(
              request.id,
              side,
              request.opcode,
              request.signalled,
              new Model.Moment(start, end, i)));
    }
  }

  private Planned addReceive(LocalMemory memory) {
    long id = model.next();
    int half = (int) memory.length() / 2;
    receives.receive(id, memory, 0, half).segment(memory, half, half);
    boolean valid = random.nextInt(32) != 0;
    if (!valid) {
      receives.segment(memory, 0, 1);
    }
    return new Planned(id, Opcode.RECEIVE, true, valid);
  }

  private Planned addValid(Link link, LocalMemory memory) {
    long id = model.next();
    int length = random.nextInt(random.nextBoolean() ? Site.INLINE_BYTES : Site.MEMORY_BYTES);
    Opcode opcode = Opcode.of(random.nextInt(Opcode.RECEIVE.ordinal()));
    switch (opcode) {
      case SEND -> sends.send(id, memory, 0, length);
      case WRITE -> sends.write(id, memory, 0, length, link.remote(), 0);
      case READ ->
          sends
              .read(id, memory, 0, length / 2, link.remote(), 0)
              .segment(memory, length / 2, length / 2);
      case COMPARE_AND_SWAP -> sends.compareAndSwap(id, memory, 0, link.remote(), 8, 0, id);
      default -> sends.fetchAndAdd(id, memory, 0, link.remote(), 8, 1);
    }
    if (opcode == Opcode.SEND || opcode == Opcode.WRITE) {
      if (random.nextInt(4) == 0) {
        sends.immediate(1);
      }
      if (length <= Site.INLINE_BYTES && random.nextBoolean()) {
        sends.inline();
      }
    }
    if (random.nextInt(8) == 0) {
      sends.fenced();
    }
    boolean signalled = random.nextInt(3) != 0;
    if (!signalled) {
      sends.unsignalled();
    }
    return new Planned(id, opcode, signalled, true);
  }

  private Planned addInvalid(Link link, LocalMemory memory) {
    long id = model.next();
    switch (random.nextInt(7)) {
      case 0 -> sends.send(id, memory, 0, Site.INLINE_BYTES + 1).inline();
      case 1 -> sends.send(id, memory, 0, 1).segment(memory, 1, 1).segment(memory, 2, 1);
      case 2 -> sends.write(id, memory, 0, 2, link.remote(), Site.MEMORY_BYTES - 1);
      case 3 -> sends.write(id, memory, 0, 2, null, 0);
      case 4 -> sends.read(id, memory, 0, 2, link.remote(), -1);
      case 5 -> sends.compareAndSwap(id, memory, 0, link.remote(), 4, 0, 0);
      default -> sends.fetchAndAdd(id, memory, 0, link.remote(), Long.MAX_VALUE - 7, 1);
    }
    return new Planned(id, sends.opcode(sends.size() - 1), true, false);
  }
}
