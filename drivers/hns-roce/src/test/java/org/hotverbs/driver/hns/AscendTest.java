package org.hotverbs.driver.hns;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.hotverbs.conformance.End;
import org.hotverbs.ffi.Raw;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.ascend.AscendWrite;
import org.hotverbs.rdma.ascend.NpuLayout;
import org.hotverbs.rdma.ascend.QueueLayout;
import org.hotverbs.rdma.ascend.QueueLayout.CompletionRing;
import org.hotverbs.rdma.ascend.QueueLayout.Span;
import org.hotverbs.rdma.ascend.QueueLayout.WorkRing;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.StandInNpu;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An NPU under an application's control plane. The stand-in aborts the JVM if a misuse gets through
 * to it.
 */
class AscendTest {
  private final AscendStandIn standIn = AscendStandIn.get();

  @TempDir Path sysfs;
  private StandInNpu npu;
  private DeviceManager manager;
  private End here;
  private End there;

  private void start(int pageBytes, Map<String, String> settings) throws IOException {
    npu = new StandInNpu(pageBytes);
    manager = AscendConformanceTest.start(sysfs, settings, npu);
    there = End.open(manager.device(AscendStandIn.DEVICE), 4096);
    here = End.open(manager.device(AscendStandIn.DEVICE), 4096);
    End.connect(here.queuePair(), there.queuePair(), End.patient().build());
  }

  @AfterEach
  void nothingIsLeftOpen() {
    if (manager != null) {
      manager.close();
    }
    assertEquals(0, npu == null ? 0 : npu.openObjects());
  }

  private String words(long deviceAddress, int count) {
    long address = standIn.call("host_address", deviceAddress);
    return LongStream.range(0, count)
        .mapToObj(i -> String.format("%08x", Raw.getInt(address + 4 * i)))
        .collect(Collectors.joining(" "));
  }

  /** Runs a test on the driver's own interface, where keys and addresses can be anything. */
  private void withSession(int depth, BiConsumer<Session, Long> test) throws Exception {
    npu = new StandInNpu(StandInNpu.DIRECT_PAGE);
    Session session =
        new HnsRoceDriver(standIn.settings(), List.of(npu))
            .newSession(
                DeviceInfo.builder("npu", DeviceInfo.Subsystem.PCI)
                    .pci(new PciInfo(null, 0x19e5, 0xd802, null))
                    .build());
    session.open();
    AutoCloseable resources = session.resources();
    try (resources) {
      long context = session.openContext(1, npu.ports().get(0).gids().get(0));
      long completions = session.createCompletionQueue(context, 64);
      long pair =
          session.createQueuePair(
              context,
              new QueuePairSpec(
                  completions, completions, OptionalLong.empty(), depth, depth, 2, 0));
      session.connect(pair, session.address(pair), End.patient().build(), 4);
      test.accept(session, pair);
    }
  }

  @Test
  void theWorkedSendAndDoorbellVectorsHold() throws Exception {
    withSession(
        8,
        (session, pair) -> {
          Requests requests = new Requests(1, 2);
          requests.setSize(1);
          requests.setSegment(0, 0, 0x1122334455667788L, 0x100, 0xaabb);
          requests.setRequest(0, 1, Opcode.RECEIVE, 0, 0x100, 1);
          session.postReceive(pair, requests);
          requests.setSegment(0, 1, 0x2000, 0x20, 0xccdd);
          requests.setRemote(0, 0xdeadbeef0000L, 0x55);
          requests.setOperands(0, 0x01020304, 0);
          requests.setRequest(
              0, 2, Opcode.WRITE, SendBatch.SIGNALLED | SendBatch.IMMEDIATE, 0x120, 2);
          session.postSend(pair, requests);

          QueueLayout queue = npu.latestQueue();
          assertEquals(
              "00000184 00000120 01020304 02000000 00000000 00000055 beef0000 0000dead 00000100 0000aabb 55667788 11223344 00000020 0000ccdd 00002000 00000000",
              words(queue.buffer().address(), 16));
          assertEquals(0x0004000100000123L, standIn.call("last_doorbell"));
          assertEquals(
              "00000100 0000aabb 55667788 11223344 00000000 00000100 00000000 00000000",
              words(queue.buffer().address() + queue.receive().offset(), 8));
        });
  }

  @Test
  void theWorkedCompletionVectorHolds() throws IOException {
    npu = new StandInNpu(StandInNpu.DIRECT_PAGE);
    manager = AscendConformanceTest.start(sysfs, standIn.settings(), npu);
    End end = End.open(manager.device(AscendStandIn.DEVICE), 4096);
    end.queuePair().connect(end.queuePair().address());
    end.receive(1, 100, 100);
    end.post(new SendBatch().send(2, end.memory(), 0, 77).immediate(0x01020304).unsignalled());
    assertEquals(0x01020304, end.expect(1, Opcode.RECEIVE, 77).immediate());
    assertEquals(
        "000000c2 01020304 00000000 00000123 0000004d 00000000 00000000 00000000",
        words(npu.latestQueue().receiveCompletions().ring().address(), 8));
  }

  @Test
  void theDoorbellIsRungAfterAPartialPost() throws Exception {
    withSession(
        6,
        (session, pair) -> {
          Requests four = new Requests(4, 1);
          four.setSize(4);
          IntStream.range(0, 4).forEach(i -> four.setRequest(i, i, Opcode.WRITE, 0, 0, 0));
          assertEquals(8, npu.latestQueue().send().slots(), "two of which stay free");
          assertEquals(
              List.of(4, 2), List.of(session.postSend(pair, four), session.postSend(pair, four)));
          assertEquals(6, standIn.call("last_doorbell") >> 32 & 0xffff);
          long rung = standIn.call("doorbells");
          assertEquals(0, session.postSend(pair, four));
          assertEquals(rung, standIn.call("doorbells"));
        });
  }

  @Test
  void oneBatchCanMixReductionsAndRingsOnce() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    RemoteRegion remote = here.reach(there.memory());
    here.memory().buffer().putInt(0, 5);
    there.memory().buffer().putInt(0, 7).putInt(4, 7).putInt(8, 7);
    long rung = standIn.call("doorbells");
    here.post(
        new SendBatch()
            .write(1, here.memory(), 0, 4, remote, 0)
            .with(AscendWrite.reduce(AscendWrite.Operator.SUM, AscendWrite.ElementType.INT32))
            .write(2, here.memory(), 0, 4, remote, 4)
            .with(AscendWrite.reduce(AscendWrite.Operator.MIN, AscendWrite.ElementType.INT32))
            .write(3, here.memory(), 0, 4, remote, 12)
            .write(4, here.memory(), 0, 4, remote, 8)
            .with(AscendWrite.reduce(AscendWrite.Operator.MAX, AscendWrite.ElementType.INT32)));
    LongStream.rangeClosed(1, 4).forEach(id -> here.expect(id, Opcode.WRITE, 4));
    assertEquals(
        List.of(12, 5, 7, 5),
        IntStream.range(0, 4).mapToObj(i -> there.memory().buffer().getInt(4 * i)).toList());
    assertEquals(
        List.of("00000194", "00000194", "00000183", "00000194"),
        LongStream.range(0, 4)
            .mapToObj(i -> words(npu.latestQueue().buffer().address() + 64 * i, 1))
            .toList());
    assertEquals(rung + 1, standIn.call("doorbells"));
  }

  @Test
  void aServiceLevelOrPartitionThatItLacksIsRefused() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    here.queuePair().reset();
    assertThrows(
        IllegalArgumentException.class,
        () ->
            here.queuePair()
                .connect(there.queuePair().address(), End.patient().serviceLevel(8).build()));
    ContextOptions partition = ContextOptions.builder().partitionKey(0x8001).build();
    assertEquals(
        RdmaException.Kind.UNSUPPORTED,
        assertThrows(RdmaException.class, () -> here.context().device().open(partition)).kind());
  }

  @Test
  @SuppressWarnings("deprecation")
  void whatTheLibraryWouldGetWrongIsRefused() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    AscendWrite sum = AscendWrite.reduce(AscendWrite.Operator.SUM, AscendWrite.ElementType.INT32);
    RemoteRegion remote = here.reach(there.memory());
    List<Runnable> misuses =
        List.of(
            () -> here.post(new SendBatch().send(1, here.memory(), 0, 4).inline()),
            () ->
                here.post(
                    new SendBatch()
                        .send(1)
                        .segment(here.memory(), 0, 1)
                        .segment(here.memory(), 0, 1)
                        .segment(here.memory(), 0, 1)),
            () -> here.post(new SendBatch().send(1).with(sum)),
            () ->
                here.post(
                    new SendBatch()
                        .write(1, here.memory(), 0, 4, remote, 0)
                        .immediate(1)
                        .with(sum)),
            () ->
                here.post(
                    new SendBatch()
                        .write(1, here.memory(), 0, 3, remote, 0)
                        .with(
                            AscendWrite.reduce(
                                AscendWrite.Operator.SUM, AscendWrite.ElementType.FLOAT16))),
            () -> here.queuePair().setServiceLevel(8));
    misuses.forEach(misuse -> assertThrows(IllegalArgumentException.class, misuse::run));

    // An empty segment in a full list, and a second queue pair on a completion queue that lost its
    // first.
    there
        .queuePair()
        .post(new ReceiveBatch().receive(1, there.memory(), 0, 0).segment(there.memory(), 0, 8));
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    there.expect(1, Opcode.RECEIVE, 8);
    here.queuePair().close();
    here.context()
        .createQueuePair(
            QueuePairOptions.builder(here.completions()).sendDepth(1).receiveDepth(1).build());
    assertEquals(Status.SUCCESS, here.take(1).get(0).status());
  }

  private static QueueLayout with(
      QueueLayout q, int number, Span buffer, CompletionRing completions, QueueLayout.Pool pool) {
    return new QueueLayout(
        number,
        q.doorbellIndex(),
        buffer,
        q.send(),
        q.receive(),
        completions,
        q.receiveCompletions(),
        pool);
  }

  private void assertRefused(String rule, UnaryOperator<QueueLayout> distortion) {
    int open = npu.openObjects();
    long mappings = standIn.call("mappings");
    npu.distort(distortion);
    CompletionQueue completions = here.context().createCompletionQueue(64);
    String message =
        assertThrows(RdmaException.class, () -> here.context().createQueuePair(completions))
            .getMessage();
    assertTrue(message.contains(rule), message);
    assertEquals(open, npu.openObjects());
    assertEquals(mappings, standIn.call("mappings"));
  }

  @Test
  void aLayoutThatWouldCorruptMemoryIsRefused() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    assertRefused(
        "within its buffer",
        q -> with(q, q.number(), new Span(q.buffer().address(), 64), q.sendCompletions(), null));
    assertRefused(
        "would not be mapped",
        q ->
            with(
                q,
                q.number(),
                new Span(q.buffer().address() + 2048, 8192),
                q.sendCompletions(),
                null));
    assertRefused(
        "has this number",
        q -> with(q, here.queuePair().number(), q.buffer(), q.sendCompletions(), null));
    assertRefused(
        "overrun",
        q ->
            with(
                q,
                q.number(),
                q.buffer(),
                new CompletionRing(
                    1, 16, 32, q.sendCompletions().ring(), q.sendCompletions().doorbell()),
                null));
    assertRefused(
        "powers of two",
        q ->
            new QueueLayout(
                q.number(),
                0,
                q.buffer(),
                new WorkRing(0, 33, 64, 32, 2, q.send().doorbell()),
                q.receive(),
                q.sendCompletions(),
                q.receiveCompletions(),
                null));
    assertThrows(
        RdmaException.class,
        () -> Layouts.check(new NpuLayout(0, 65_536, 1, 7, 127, 1, 1, 4096)),
        "512 buckets");
    assertThrows(
        RdmaException.class,
        () -> Layouts.check(new NpuLayout(0, 65_536, 1, 8, 255, 1, 1, 65_536)),
        "a page size that releases disagree on");
  }

  @Test
  void ringsThatOverlapOrHaveTheWrongSlotsAreRefused() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    assertRefused("overlap", q -> withSendRing(q, 64, 64));
    assertRefused("64 bytes", q -> withSendRing(q, 0, 32));
  }

  private static QueueLayout withSendRing(QueueLayout q, int offset, int slotBytes) {
    return new QueueLayout(
        q.number(),
        0,
        q.buffer(),
        new WorkRing(offset, q.send().slots(), slotBytes, 32, 2, q.send().doorbell()),
        q.receive(),
        q.sendCompletions(),
        q.receiveCompletions(),
        null);
  }

  @Test
  void aCompletionOfAnUnknownQueueIsReported() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    long entry = standIn.call("host_address", npu.latestQueue().sendCompletions().ring().address());
    Raw.putInt(entry + 12, 0x999);
    Raw.putInt(entry, 0x80);
    assertTrue(
        assertThrows(RdmaException.class, here::expectNothing).getMessage().contains("result=-2"));
  }

  @Test
  void aDoorbellThatFailsFlushesItsQueue() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    standIn.call("fail_next_doorbell", 107_000);
    here.post(new SendBatch().send(1));
    assertTrue(
        here.expect(1, Status.FLUSHED).explanation().contains("rtRDMADBSend failed: error=107000"));
  }

  @Test
  void anotherCopyOfTheLibraryMayNotTakeOver() throws IOException {
    Map<String, String> settings = new HashMap<>(standIn.settings());
    start(StandInNpu.DIRECT_PAGE, settings);
    settings.putAll(standIn.settingsForOldestLibrary());
    assertTrue(
        assertThrows(RdmaException.class, () -> manager.swap(AscendStandIn.DEVICE, "hns-roce"))
            .getMessage()
            .contains("another copy"));
  }

  @Test
  void aBadPoolIsRefused() throws IOException {
    start(StandInNpu.POOL_PAGE, standIn.settings());
    assertRefused("needs a pool", q -> with(q, q.number(), q.buffer(), q.sendCompletions(), null));
    assertRefused(
        "from 0 to 10239",
        q ->
            with(
                q,
                q.number(),
                q.buffer(),
                q.sendCompletions(),
                new QueueLayout.Pool(10_240, q.pool().span())));
    assertRefused(
        "too small",
        q ->
            with(
                q,
                q.number(),
                q.buffer(),
                q.sendCompletions(),
                new QueueLayout.Pool(1, new Span(q.pool().span().address(), 4096))));
    assertRefused(
        "rdma_lite's order",
        q ->
            with(
                q,
                q.number(),
                new Span(q.buffer().address() + 4096, q.buffer().length()),
                q.sendCompletions(),
                q.pool()));
    assertRefused(
        "init_mem_pool failed",
        q ->
            with(
                q,
                q.number(),
                q.buffer(),
                q.sendCompletions(),
                new QueueLayout.Pool(here.queuePair().number(), q.pool().span())));
  }

  @ParameterizedTest
  @ValueSource(ints = {StandInNpu.DIRECT_PAGE, StandInNpu.POOL_PAGE})
  void aSwapLeavesUnmappingOnAndRestoreSnapshotTurnsItOff(int pageBytes) throws IOException {
    long before = standIn.call("mappings");
    start(pageBytes, standIn.settings());
    long each = (standIn.call("mappings") - before) / 2;
    assertTrue(each > 0);
    manager.swap(AscendStandIn.DEVICE, "hns-roce");
    here.context().restoreSnapshot();
    manager.unbind(AscendStandIn.DEVICE);
    assertEquals(
        before + each, standIn.call("mappings"), "only the restored context keeps its mappings");
  }

  @Test
  void aQueueThatFailedWorksAgainAfterAReset() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    there.receive(1, 0, 1);
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    here.expect(2, Status.REMOTE_INVALID_REQUEST);
    there.expect(1, Status.LOCAL_LENGTH_ERROR);
    here.queuePair().reset();
    there.queuePair().reset();
    End.connect(here.queuePair(), there.queuePair(), End.patient().build());
    there.receive(3, 0, 8);
    here.post(new SendBatch().send(4, here.memory(), 0, 8));
    there.expect(3, Opcode.RECEIVE, 8);
  }

  @Test
  void aLibraryWithoutTheOptionalFunctionsStillWrites() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settingsForOldestLibrary());
    Capabilities capabilities = here.context().device().capabilities();
    assertEquals(0, capabilities.apiVersion());
    assertFalse(capabilities.has(Feature.SEND) || capabilities.has(Feature.PROCESS_RESTORE));
    here.post(new SendBatch().write(1, here.memory(), 0, 8, here.reach(there.memory()), 0));
    here.expect(1, Opcode.WRITE, 8);
    assertTrue(
        assertThrows(RdmaException.class, here.queuePair()::reset)
            .getMessage()
            .contains("rdma_lite_clean_qp"));
  }

  @Test
  void aPostLeavesItsThreadTheContextThatItHad() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());
    standIn.call("make_current", 0xa99);

    here.post(new SendBatch().write(1, here.memory(), 0, 8, here.reach(there.memory()), 0));

    here.expect(1, Opcode.WRITE, 8);
    assertEquals(0xa99, standIn.call("current_context"));
  }

  @Test
  void aLiveChangeOfTheServiceLevelReachesTheNpuAndTheDoorbell() throws IOException {
    start(StandInNpu.DIRECT_PAGE, standIn.settings());

    here.queuePair().setServiceLevel(5);
    here.post(new SendBatch().send(1));

    assertEquals(5, npu.changedServiceLevel());
    assertEquals(5, standIn.call("last_doorbell") >> 48);
  }

  @Test
  void aControlPlaneOfTheFirstReleaseStillServes() throws IOException {
    npu = new StandInNpu(StandInNpu.DIRECT_PAGE).asFirstReleased();
    manager = AscendConformanceTest.start(sysfs, standIn.settings(), npu);
    End end = End.open(manager.device(AscendStandIn.DEVICE), 4096);
    end.queuePair().connect(end.queuePair().address(), End.patient().serviceLevel(2).build());

    assertThrows(RdmaException.class, () -> end.queuePair().setServiceLevel(5));
    end.post(new SendBatch().write(1, end.memory(), 0, 8, end.reach(end.memory()), 8));

    end.expect(1, Opcode.WRITE, 8);
    assertEquals(2, standIn.call("last_doorbell") >> 48);
  }
}
