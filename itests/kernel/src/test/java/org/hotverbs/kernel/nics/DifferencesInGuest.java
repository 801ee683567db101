package org.hotverbs.kernel.nics;

import static org.hotverbs.conformance.End.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.cm.Connection;
import org.hotverbs.rdma.cm.ConnectionListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** One test for each way in which a NIC is stricter than Soft-RoCE. */
class DifferencesInGuest extends Rig {
  @Test
  void aCompletionQueuePinsNoMoreThanItsCapacityNeeds() {
    start(Nic.CONNECTX);
    RdmaContext context = near.open();
    long before = Shim.pinnedBytes();
    context.createCompletionQueue(32_896);
    assertEquals(4 << 20, Shim.pinnedBytes() - before);
  }

  @Test
  void theLateFlushesOfAFailedQueuePairOverflowNothing() {
    start(Nic.HNS);
    End here = end(near, ContextOptions.builder().overcommit(true));
    End there = end(far);
    CompletionQueue queue = here.context().createCompletionQueue(64);
    QueuePairOptions deep = QueuePairOptions.builder(queue).sendDepth(64).receiveDepth(64).build();
    QueuePair failing = here.context().createQueuePair(deep);
    QueuePair healthy = here.context().createQueuePair(deep);
    End.connect(healthy, there.queuePair(), End.patient().build());
    End.connect(failing, end(far).queuePair(), End.patient().build());
    ReceiveBatch receives = new ReceiveBatch();
    SendBatch writes = new SendBatch();
    RemoteRegion target = here.reach(there.memory());
    for (int i = 0; i < 64; i++) {
      receives.receive(i, here.memory(), i, 1);
      writes.write(i, here.memory(), i, 1, target, i);
    }
    assertEquals(64, failing.post(receives));
    Shim.raise(Shim.Event.QP_FATAL, failing);
    Done.take(queue, 64);

    assertEquals(64, healthy.post(writes));
    assertTrue(Done.take(queue, 64).stream().allMatch(done -> done.status() == Status.SUCCESS));
  }

  @Test
  void whateverExceedsTheMemlockLimitNamesIt() {
    start(Nic.CONNECTX);
    End here = end(near, ContextOptions.builder().overcommit(true));
    RdmaContext context = here.context();
    context.allocate(Shim.MEMLOCK_BYTES - (256 << 10));
    for (Executable call :
        List.<Executable>of(
            () -> context.allocate(1 << 20),
            () -> context.createCompletionQueue(8192),
            () -> context.createSharedReceiveQueue(here.completions(), 8192, 1),
            () ->
                context.createQueuePair(
                    QueuePairOptions.builder(here.completions()).sendDepth(8192).build()))) {
      RdmaException refusal = assertThrows(RdmaException.class, call);
      assertEquals(RdmaException.Kind.EXHAUSTED, refusal.kind());
      assertMentions(refusal, "memlock=8388608 pinned=" + Shim.pinnedBytes(), "LimitMEMLOCK");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"IRDMA", "ERDMA"})
  void anEmptyRequestTakesNothingFromTheOneBefore(Nic nic) {
    start(nic);
    End here = end(near);
    End there = end(far);
    connect(here, there);
    RemoteRegion target = here.reach(there.memory());
    byte[] mine = here.fill(0, 100);
    here.post(new SendBatch().write(1, here.memory(), 0, 100, target, 0));
    here.post(new SendBatch().write(2, here.memory(), 0, 0, target, 200));
    here.post(new SendBatch().read(3, here.memory(), 0, 0, target, 400));
    assertEquals(List.of(1L, 2L, 3L), Done.ids(here.take(3)));
    assertArrayEquals(new byte[100], there.bytes(200, 100));
    assertArrayEquals(mine, here.bytes(0, 100));

    exchange(here, there);
    there.queuePair().post(new ReceiveBatch().receive(4));
    here.post(new SendBatch().send(5, here.memory(), 0, 8));
    assertNotEquals(Status.SUCCESS, there.take(1).get(0).status());
  }

  @ParameterizedTest
  @EnumSource(names = {"IRDMA", "ERDMA"})
  void aQueuePairThatCannotLeaveTheErrorStateIsResetAllTheSame(Nic nic) {
    start(nic);
    End here = end(near);
    End there = end(far);
    int number = here.queuePair().number();
    long[] pinned = new long[3];
    for (int round = 0; round < pinned.length; round++) {
      here.queuePair().reset();
      there.queuePair().reset();
      connect(here, there);
      exchange(there, here);
      pinned[round] = Shim.pinnedBytes();
    }
    assertEquals(pinned[0], pinned[2]);
    assertEquals(number, here.queuePair().number());

    manager.swap(near.name(), near.driver());
    here.receive(5, 0, 8);
    Shim.raise(Shim.Event.QP_FATAL, here.queuePair());
    assertEquals(number, here.expect(5, Status.FLUSHED).queuePair());
    here.context().close();
    there.context().close();
    assertEquals(0, Shim.pinnedBytes());
  }

  @Test
  void sharedReceivesNameAReplacedQueuePairByItsFirstNumber() {
    start(Nic.IRDMA_WITH_SRQ);
    End here = end(near);
    End receiver = drawingOn(sharedQueue(here), here);
    End sender = end(far);
    receiver.queuePair().reset();
    connect(sender, receiver);
    send(sender);
    receiver.expect(0, Opcode.RECEIVE, 8);
    manager.swap(near.name(), near.driver());
    send(sender);
    receiver.expect(1, Opcode.RECEIVE, 8);
  }

  @Test
  void timersThatTheNicIgnoresAreReportedOnce() {
    start(Nic.IRDMA);
    End.connect(end(near).queuePair(), end(near).queuePair(), ConnectOptions.builder().build());
    assertLogged(0, "ackTimeout");
    connect(end(near), end(near));
    assertLogged(1, "ackTimeout");
  }

  @ParameterizedTest
  @EnumSource(names = {"CONNECTX", "HNS"})
  void aSharedReceiveThatAClosingQueuePairTookCompletes(Nic nic) {
    start(nic);
    End here = end(near);
    SharedReceiveQueue shared = sharedQueue(here);
    for (int id = 0; id < 2; id++) {
      End receiver = drawingOn(shared, here);
      End sender = end(far);
      connect(sender, receiver);
      send(sender);
      if (id == 0) {
        receiver.queuePair().close();
      } else {
        receiver.queuePair().reset();
      }
      assertEquals(1, here.completions().poll(new Completions(1)));
    }
    assertLogged(0, "LAST_WQE_REACHED");
  }

  @Test
  void aNicThatNeverReportsTheLastReceiveIsWaitedForOnce() {
    start(Nic.BNXT_RE);
    End here = end(near);
    SharedReceiveQueue shared = sharedQueue(here);
    for (int i = 0; i < 3; i++) {
      End receiver = drawingOn(shared, here);
      connect(end(far), receiver);
      receiver.queuePair().close();
    }
    assertLogged(1, "LAST_WQE_REACHED");
  }

  @Test
  void aPortThatStatesNoMessageSizeCarriesMessages() {
    start(Nic.MANA);
    End here = end(near);
    End there = end(far);
    connect(here, there);
    exchange(here, there);
  }

  @ParameterizedTest
  @CsvSource({"CONNECTX, 316", "HNS, 512", "MANA, 0"})
  void theInlineLimitIsFoundWhetherMoreIsRefusedCutOrIgnored(Nic nic, int bytes) {
    start(nic);
    assertEquals(bytes, near.capabilities().maxInlineBytes());
  }

  @Test
  void aNicWithNoAtomicsRegistersMemoryForEveryAccess() {
    start(Nic.MANA);
    assertEquals(8, near.open().allocate(8, Access.values()).length());
  }

  @Test
  void twoLimitedMembersOfTheDefaultPartitionMeetInAnother() {
    start(Nic.CONNECTX_INFINIBAND);
    End here = end(near);
    End there = end(far);
    assertEquals(0x8001, Shim.partitionKey(here.queuePair()));
    connect(here, there);
    exchange(here, there);
  }

  @Test
  void aChosenPartitionIsUsedWithTheBestMembershipAndLasts() {
    start(Nic.CONNECTX_INFINIBAND);
    assertEquals(
        3, Shim.partitionKey(end(near, ContextOptions.builder().partitionKey(0x8003)).queuePair()));
    End here = end(near, ContextOptions.builder().partitionKey(2));
    End there = end(far, ContextOptions.builder().partitionKey(0x8002));
    manager.swap(near.name(), near.driver());
    here.queuePair().reset();
    assertEquals(0x8002, Shim.partitionKey(here.queuePair()));
    connect(here, there);
    exchange(here, there);
    assertMentions(
        assertThrows(
            RdmaException.class, () -> near.open(ContextOptions.builder().partitionKey(9).build())),
        "partitionKey=0x0009",
        "0x7fff, 0x8001");
  }

  @Test
  void ethernetHasOnlyTheDefaultPartition() {
    start(Nic.CONNECTX);
    assertEquals(
        0xffff,
        Shim.partitionKey(end(near, ContextOptions.builder().partitionKey(0x7fff)).queuePair()));
    assertMentions(
        assertThrows(
            RdmaException.class, () -> near.open(ContextOptions.builder().partitionKey(2).build())),
        "partitionKey=0x0002");
  }

  @Test
  void theServiceLevelReachesTheNic() {
    start(Nic.CONNECTX_INFINIBAND);
    End here = end(near);
    End there = end(far);
    End.connect(here.queuePair(), there.queuePair(), End.patient().serviceLevel(5).build());
    assertEquals(5, Shim.serviceLevel(here.queuePair()));
    exchange(here, there);
  }

  @Test
  void theServiceLevelReachesTheNicThroughRdmaCm() throws Exception {
    start(Nic.CONNECTX);
    End server = end(near);
    End client = end(far);
    ConnectionListener listener =
        server.context().connectionManager().listen(new InetSocketAddress("10.77.0.1", 0), 1);
    ConnectOptions options = End.patient().serviceLevel(3).build();
    FutureTask<Connection> dialled =
        new FutureTask<>(
            () ->
                client
                    .context()
                    .connectionManager()
                    .connect(
                        client.queuePair(), listener.address(), new byte[0], options, PATIENCE));
    new Thread(dialled).start();
    listener
        .next(PATIENCE)
        .orElseThrow()
        .accept(server.queuePair(), new byte[0], options, PATIENCE);
    dialled.get();
    assertEquals(3, Shim.serviceLevel(server.queuePair()));
    exchange(client, server);
  }

  @Test
  void aPeerInCMayGiveTheLidThatItsEthernetPortReports() {
    start(Nic.IRDMA);
    End here = end(near);
    End there = end(far);
    VerbsEndpoint peer = VerbsEndpoint.from(there.queuePair().address());
    int lid = far.info().ports().get(0).lid();
    here.queuePair()
        .connect(
            new VerbsEndpoint(lid, peer.queuePair(), peer.psn(), peer.gid(), peer.mtu(), 1)
                .toAddress());
    there.queuePair().connect(here.queuePair().address());
    exchange(here, there);
  }

  @Test
  void aHopLimitThatTheRouteOverridesIsReportedOnce() {
    start(Nic.CONNECTX);
    connect(end(near), end(far));
    assertLogged(0, "hopLimit");
    IntStream.range(0, 2)
        .forEach(
            i ->
                end(near)
                    .queuePair()
                    .connect(end(far).queuePair().address(), End.patient().hopLimit(3).build()));
    assertLogged(1, "hopLimit=3");
  }

  private static void assertMentions(Exception failure, String... phrases) {
    for (String phrase : phrases) {
      assertTrue(failure.getMessage().contains(phrase), failure.getMessage());
    }
  }
}
