package org.hotverbs.driver.hns;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.ascend.AscendWrite;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.AscendStandIn.Condition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the conformance suite does not see of HCCP's queue pairs. */
class HccpQueuesTest extends HccpTestBase {
  private RemoteRegion remote;

  @BeforeEach
  void connectEnds() throws IOException {
    connect();
    remote = here.reach(there.memory());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 0xa99})
  void anyThreadMayPostAndKeepsAContextThatItHad(int context) {
    long after =
        CompletableFuture.supplyAsync(
                () -> {
                  standIn.call("make_current", context);
                  here.post(new SendBatch().write(1, here.memory(), 0, 8, remote, 0));
                  here.context().allocateOnDevice(8).close();
                  there.queuePair().reset();
                  return standIn.call("current_context");
                },
                task -> new Thread(task).start())
            .join();

    here.expect(1, Opcode.WRITE, 8);
    assertEquals(context == 0 ? AscendStandIn.CONTEXT : context, after);
  }

  @Test
  void releasingTheDeviceUnderTrafficLeavesTheCallersContextAlone() {
    here.post(new SendBatch().send(1, here.memory(), 0, 8));
    standIn.call("make_current", 0xa99);

    manager.unbind(AscendStandIn.DEVICE);

    here.expect(1, Status.DEVICE_LOST);
    assertEquals(0, standIn.call("open_things"));
    assertEquals(0xa99, standIn.call("current_context"));
  }

  @Test
  void writesReduce() {
    here.memory().buffer().putInt(0, 5);
    there.memory().buffer().putInt(0, 7).putInt(4, 7);

    here.post(
        new SendBatch()
            .write(1, here.memory(), 0, 4, remote, 0)
            .with(AscendWrite.reduce(AscendWrite.Operator.SUM, AscendWrite.ElementType.INT32))
            .write(2, here.memory(), 0, 4, remote, 4)
            .with(AscendWrite.reduce(AscendWrite.Operator.MIN, AscendWrite.ElementType.INT32)));

    assertEquals(List.of(1L, 2L), Done.ids(here.take(2)));
    assertEquals(12, there.memory().buffer().getInt(0));
    assertEquals(5, there.memory().buffer().getInt(4));
  }

  @ParameterizedTest
  @ValueSource(ints = {126, 127, 128, 256})
  void aQueueTakesItsWholeDepth(int depth) {
    CompletionQueue completions = here.context().createCompletionQueue(1024);
    QueuePair pair =
        here.context()
            .createQueuePair(
                QueuePairOptions.builder(completions).sendDepth(depth).receiveDepth(depth).build());
    pair.connect(pair.address());

    for (int i = 0; i < depth; i++) {
      assertEquals(1, pair.post(new ReceiveBatch().receive(i)));
      assertEquals(1, pair.post(new SendBatch().send(i)));
    }

    assertTrue(
        Done.take(completions, 2 * depth).stream().allMatch(it -> it.status() == Status.SUCCESS));
  }

  @Test
  void aByteDoesNotFitAnEmptyReceive() {
    there.receive(1, 0, 8);
    there.queuePair().post(new ReceiveBatch().receive(2));

    here.post(new SendBatch().send(3, here.memory(), 0, 1).send(4, here.memory(), 0, 1));

    there.expect(1, Opcode.RECEIVE, 1);
    there.expect(2, Status.LOCAL_LENGTH_ERROR);
  }

  @Test
  void noMoreReadsAreUnderWayThanThePeerServes() {
    reconnectTo(0, 4096, 3);
    SendBatch reads = new SendBatch();
    LongStream.range(0, 10).forEach(id -> reads.read(id, here.memory(), 0, 8, remote, 0));

    here.post(reads);

    assertEquals(10, here.take(10).size());
    assertEquals(3, standIn.read(Condition.READ_DEPTH));
  }

  @Test
  void aPeerThatTheNpuCannotServeIsRefused() {
    assertThrows(IllegalArgumentException.class, () -> reconnectTo(40_000, 4096, 16));
    String mtu = assertThrows(RdmaException.class, () -> reconnectTo(0, 1024, 16)).getMessage();
    assertTrue(mtu.contains("port=4096 wanted=1024"), mtu);
  }

  @Test
  void aPortWithAnotherMtuThanTheSettingsIsNoticed() {
    standIn.set(Condition.PATH_MTU, 3);

    String refusal = assertThrows(RdmaException.class, () -> reconnectTo(0, 4096, 16)).getMessage();

    assertTrue(refusal.contains("set hotverbs.hns-roce.mtu=1024"), refusal);
  }

  @Test
  void aCannThatDoesNotTellTheMtuIsTrustedToHaveTheSettings() {
    standIn.set(Condition.BEFORE_9_2, 1);
    reconnectTo(0, 4096, 16);

    here.post(new SendBatch().write(1, here.memory(), 0, 8, remote, 0));

    here.expect(1, Opcode.WRITE, 8);
  }

  @Test
  void aConnectionHasHccpsClassAndLevelUnlessItAsksForOthers() {
    assertEquals(132 << 8 | 4, standIn.lastQos());
    here.queuePair().reset();

    here.queuePair().connect(there.queuePair().address(), End.patient().serviceLevel(3).build());

    assertEquals(3, standIn.lastQos());
  }

  @Test
  void aResetKeepsTheNumberAndChangesTheAddress() {
    int number = here.queuePair().number();
    QueueAddress address = here.queuePair().address();

    here.queuePair().reset();

    assertEquals(number, here.queuePair().number());
    assertNotEquals(address, here.queuePair().address());
  }

  @Test
  void controlCallsAreRepeatedWhileTheServiceIsBusy() {
    for (Runnable call :
        List.<Runnable>of(
            here.queuePair()::reset, here.memory()::close, () -> here.context().allocate(1))) {
      standIn.set(Condition.BUSY_CALLS, 3);

      call.run();

      assertEquals(0, standIn.read(Condition.BUSY_CALLS));
    }
  }

  @Test
  void aFlushedReceiveIsNotFilledThoughTheServiceWasBusy() {
    here.memory().buffer().putLong(0, 42);
    there.receive(1, 0, 8);
    standIn.set(Condition.BUSY_CALLS, 3);
    there.queuePair().reset();
    there.expect(1, Status.FLUSHED);

    here.post(new SendBatch().send(2, here.memory(), 0, 8));

    assertNotEquals(Status.SUCCESS, here.take(1).get(0).status());
    assertEquals(0, there.memory().buffer().getLong(0));
  }

  /** Connects both ends anew, with the other described as a peer of these limits. */
  private void reconnectTo(int lid, int mtu, int readDepth) {
    here.queuePair().reset();
    there.queuePair().reset();
    VerbsEndpoint peer = VerbsEndpoint.from(there.queuePair().address());
    here.queuePair()
        .connect(
            new VerbsEndpoint(lid, peer.queuePair(), peer.psn(), peer.gid(), mtu, readDepth)
                .toAddress());
    there.queuePair().connect(here.queuePair().address());
  }
}
