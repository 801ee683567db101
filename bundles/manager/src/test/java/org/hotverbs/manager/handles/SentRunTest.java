package org.hotverbs.manager.handles;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Requests;
import org.junit.jupiter.api.Test;

/** A run of completions means the same as its tokens one by one, however wrong the driver is. */
class SentRunTest {
  @Test
  void aRunCompletesItsRequestsInOrder() {
    Subject subject = new Subject(true);
    subject.post(4, 0b0010);
    subject.report(0, 4, 8);
    assertEquals(
        List.of("posted 4", "0 SUCCESS SEND 1", "2 SUCCESS SEND 3", "3 SUCCESS SEND 4"),
        subject.history);
  }

  @Test
  void staleSkippingAndOverlongRunsActLikeSingleTokens() {
    for (int seed = 0; seed < 300; seed++) {
      assertEquals(history(seed, false), history(seed, true), "seed " + seed);
    }
  }

  private static List<String> history(int seed, boolean inRuns) {
    Random random = new Random(seed);
    Subject subject = new Subject(inRuns);
    int next = 0;
    for (int step = 0; step < 12 && subject.isConnected(); step++) {
      subject.post(1 + random.nextInt(4), random.nextBoolean() ? 0 : random.nextInt(16));
      int first = random.nextInt(5) == 0 ? next + random.nextInt(5) - 2 : next;
      int count = random.nextInt(6);
      subject.report(first, count, 1 + random.nextInt(6));
      next = Math.min(subject.posted, Math.max(next, first + count));
    }
    return subject.history;
  }

  private static final class Subject extends StubSession {
    final List<String> history = new ArrayList<>();
    int posted;

    private final boolean inRuns;
    private final Rig rig = new Rig(this);
    private long firstToken;
    private int runStart;
    private int runLength;

    Subject(boolean inRuns) {
      this.inRuns = inRuns;
      rig.queuePair.connect(rig.queuePair.address());
    }

    boolean isConnected() {
      return rig.queuePair.state() == QueuePair.State.CONNECTED;
    }

    void post(int count, int unsignalledBits) {
      SendBatch batch = new SendBatch();
      for (int i = 0; i < count; i++) {
        batch.send(posted + i, rig.region, 0, i + 1);
        if ((unsignalledBits & 1 << i) != 0) {
          batch.unsignalled();
        }
      }
      int accepted = rig.queuePair.post(batch);
      posted += accepted;
      history.add("posted " + accepted);
    }

    void report(int firstRequest, int count, int capacity) {
      runStart = firstRequest;
      runLength = count;
      Completions done = new Completions(capacity);
      while (rig.completions.poll(done) > 0) {
        for (int i = 0; i < done.size(); i++) {
          history.add(
              done.id(i) + " " + done.status(i) + " " + done.opcode(i) + " " + done.length(i));
        }
      }
    }

    @Override
    public int postSend(long queuePair, Requests requests) {
      if (posted == 0) {
        firstToken = requests.token(0);
      }
      return requests.size();
    }

    @Override
    public int poll(long queue, CompletionSink sink, int max, boolean detailed) {
      int count = runLength;
      runLength = 0;
      if (inRuns) {
        sink.sentRun(firstToken + runStart, count);
      } else {
        for (int i = 0; i < count; i++) {
          sink.sent(firstToken + runStart + i);
        }
      }
      return count;
    }
  }
}
