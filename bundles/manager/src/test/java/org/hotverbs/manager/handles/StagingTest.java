package org.hotverbs.manager.handles;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.LocalMemory;
import org.hotverbs.rdma.MemoryPool;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whether a driver stages sends makes no difference to what it gets, or to what is refused. */
class StagingTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void randomBatchesFareAlikeOnBothPaths(long seed) {
    RecordingSession plain = new RecordingSession();
    StagingSession staging = new StagingSession();
    assertEquals(outcomes(plain, seed), outcomes(staging, seed));
    assertEquals(plain.posted, staging.posted);
    assertTrue(staging.staged.size() > 500 && staging.posted.size() - staging.staged.size() > 500);
  }

  private static List<String> outcomes(RecordingSession session, long seed) {
    Rig rig = new Rig(session);
    CompletionQueue completions = rig.context.createCompletionQueue(16);
    QueuePair pair =
        rig.context.createQueuePair(
            QueuePairOptions.builder(completions)
                .sendDepth(6)
                .receiveDepth(1)
                .maxSegments(2)
                .inlineBytes(16)
                .build());
    pair.connect(pair.address());
    MemoryRegion closed = rig.context.registerUnsafe(8192, 64);
    MemoryPool pool = rig.context.createPool(64, 3);
    List<LocalMemory> local =
        List.of(
            rig.region,
            pool.acquire(),
            pool.acquire(),
            rig.context.register(ByteBuffer.allocateDirect(64).asReadOnlyBuffer()),
            closed,
            pool.acquire(),
            new Rig(new StubSession()).region);
    List<RemoteRegion> remote = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      remote.add(rig.context.importRegion(rig.region.descriptor()));
    }
    closed.close();
    local.get(5).close();
    remote.get(2).close();

    Random random = new Random(seed);
    Completions done = new Completions(8);
    List<String> outcomes = new ArrayList<>();
    for (int post = 0; post < 2000; post++) {
      SendBatch batch = new SendBatch();
      for (int left = 1 + random.nextInt(4); left > 0; left--) {
        addRequest(batch, random, mostlyFirst(local, random), mostlyFirst(remote, random));
      }
      try {
        outcomes.add("accepted " + pair.post(batch));
      } catch (RuntimeException e) {
        outcomes.add(e.toString());
      }
      for (int i = completions.poll(done) - 1; i >= 0; i--) {
        outcomes.add(done.id(i) + " " + done.opcode(i) + " " + done.length(i));
      }
    }
    return outcomes;
  }

  private static <T> T mostlyFirst(List<T> choices, Random random) {
    return choices.get(random.nextInt(4) == 0 ? random.nextInt(choices.size()) : 0);
  }

  private static void addRequest(
      SendBatch batch, Random random, LocalMemory memory, RemoteRegion remote) {
    long id = random.nextLong();
    int length = random.nextInt(random.nextInt(10) == 0 ? 56 : 20);
    int remoteOffset = random.nextInt(48);
    int kind = random.nextInt(16);
    if (kind == 0) {
      batch.fetchAndAdd(id, memory, 8, remote, remoteOffset & -4, 1);
    } else if (kind < 5) {
      batch.read(id, memory, random.nextInt(8), length, remote, remoteOffset);
    } else {
      if (kind < 10) {
        batch.write(id, memory, random.nextInt(8), length, remote, remoteOffset);
      } else {
        batch.send(id, memory, random.nextInt(8), length);
      }
      switch (random.nextInt(12)) {
        case 0 -> batch.segment(memory, 0, 4);
        case 1, 2 -> batch.inline();
        case 3, 4 -> batch.immediate(random.nextInt());
        default -> {}
      }
    }
    if (random.nextInt(4) != 0) {
      batch.unsignalled();
    }
  }
}
