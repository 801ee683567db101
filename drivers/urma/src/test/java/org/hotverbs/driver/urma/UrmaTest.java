package org.hotverbs.driver.urma;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.ffi.Raw;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.urma.Destination;
import org.hotverbs.rdma.urma.Pinning;
import org.hotverbs.rdma.urma.UrmaOptions;
import org.hotverbs.rdma.urma.UrmaOptions.Direction;
import org.hotverbs.spi.Session;
import org.hotverbs.standin.urma.UrmaStandIn;
import org.hotverbs.standin.urma.UrmaStandIn.Counter;
import org.hotverbs.standin.urma.UrmaStandIn.Kind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to URMA. The stand-in aborts the JVM if a misuse gets through to it. */
class UrmaTest {
  private static final int PIECE = UrmaStandIn.MAX_BYTES;
  private final UrmaStandIn standIn = UrmaStandIn.get();

  @TempDir Path root;
  private DeviceManager manager;
  private RdmaDevice device;
  private End here;
  private End there;

  @BeforeEach
  void connect() throws IOException {
    manager = UrmaConformanceTest.start(root, standIn.settings());
    device = manager.device(UrmaStandIn.DEVICE);
    there = End.open(device, 4 * PIECE);
    here = End.open(device, 4 * PIECE);
    End.connect(here.queuePair(), there.queuePair(), End.patient().build());
  }

  @AfterEach
  void nothingIsLeftOpen() {
    if (manager != null) {
      manager.close();
      assertEquals(0, standIn.openObjects());
    }
  }

  private RdmaContext open(UrmaOptions options) {
    return device.open(ContextOptions.builder().urma(options).build());
  }

  private End messageEnd() {
    RdmaContext context = device.open();
    CompletionQueue completions = context.createCompletionQueue(64);
    return new End(
        context,
        completions,
        context.urma().createMessageQueuePair(QueuePairOptions.builder(completions).build()),
        context.allocate(4096, Access.values()));
  }

  private static Destination destination(End from, End to) {
    return from.context().urma().importDestination(to.queuePair().address());
  }

  private static void refused(String words, Runnable call) {
    String message = assertThrows(IllegalArgumentException.class, call::run).getMessage();
    assertTrue(message.contains(words), message);
  }

  @Test
  void longReadsAndWritesAreChainsWithOneCompletion() {
    RemoteRegion remote = here.reach(there.memory());
    int length = 2 * PIECE + 100;
    byte[] sent =
        ByteBuffer.allocate(length)
            .put(here.fill(3 * PIECE, 700))
            .put(here.fill(0, length - 700))
            .array();
    long requests = standIn.read(Counter.WORK_REQUESTS);
    long records = standIn.read(Counter.SEND_RECORDS);
    here.post(
        new SendBatch()
            .write(1, here.memory(), 3 * PIECE, 700, remote, 9)
            .segment(here.memory(), 0, length - 700));
    here.expect(1, Opcode.WRITE, length);
    assertArrayEquals(sent, there.bytes(9, length));
    here.post(new SendBatch().read(2, here.memory(), 5, length, remote, 9));
    here.expect(2, Opcode.READ, length);
    assertArrayEquals(sent, here.bytes(5, length));
    assertEquals(
        List.of(6L, 2L),
        List.of(
            standIn.read(Counter.WORK_REQUESTS) - requests,
            standIn.read(Counter.SEND_RECORDS) - records));
  }

  @Test
  @Timeout(60)
  void unsignalledChainsNeverFillTheJfsForGood() {
    RemoteRegion remote = here.reach(there.memory());
    SendBatch batch = new SendBatch();
    IntStream.range(0, 40)
        .forEach(i -> batch.write(i, here.memory(), 0, 3 * PIECE + 1, remote, 0).unsignalled());
    batch.write(99, here.memory(), 0, 1, remote, 0);
    for (int posted = here.queuePair().post(batch);
        posted < batch.size();
        posted += here.queuePair().post(batch, posted)) {
      here.expectNothing();
      assertFalse(Thread.interrupted());
    }
    here.expect(99, Opcode.WRITE, 1);
  }

  @Test
  void aChainThatFailsCompletesOnce() {
    RemoteRegion remote = here.reach(there.memory());
    there.memory().close();
    here.post(new SendBatch().write(1, here.memory(), 0, 3 * PIECE, remote, 0).send(2));
    here.expect(1, Status.REMOTE_ACCESS_ERROR);
    here.expect(2, Status.FLUSHED);
    here.expectNothing();
  }

  @Test
  void aSendPastTheDevicesLimitIsRefusedAndHarmsNothing() {
    refused(
        "maxSendBytes=" + PIECE,
        () -> here.post(new SendBatch().send(1, here.memory(), 0, PIECE + 1)));
    assertEquals(QueuePair.State.CONNECTED, here.queuePair().state());
  }

  @Test
  void closingDrainsTheJettyAndKeepsTheCompletionsOfOthers() {
    CompletionQueue shared = here.context().createCompletionQueue(256);
    QueuePair closing = here.context().createQueuePair(shared);
    QueuePair staying = here.context().createQueuePair(shared);
    End.connect(closing, staying, End.patient().build());
    RemoteRegion remote = here.reach(there.memory());
    SendBatch writes = new SendBatch();
    IntStream.range(0, 20).forEach(i -> writes.write(i, here.memory(), 0, 8, remote, 0));
    staying.post(writes);
    closing.post(new SendBatch().send(20));
    long undrained = standIn.read(Counter.UNDRAINED_DELETES);
    closing.close();
    assertEquals(undrained, standIn.read(Counter.UNDRAINED_DELETES));
    assertEquals(
        IntStream.rangeClosed(0, 20)
            .mapToObj(i -> i + " " + (i < 20 ? Status.SUCCESS : Status.FLUSHED))
            .toList(),
        Done.take(shared, 21).stream().map(done -> done.id() + " " + done.status()).toList());
  }

  @Test
  void theServiceLevelIsTheJettysPriorityAndLeavesItsAddress() {
    here.queuePair().reset();
    here.queuePair().setServiceLevel(9);
    QueueAddress address = here.queuePair().address();
    here.queuePair().connect(there.queuePair().address());
    assertEquals(9, standIn.read(Counter.LAST_PRIORITY));
    assertEquals(address, here.queuePair().address());
  }

  @Test
  void theOptionsServiceLevelWinsOverTheQueuePairs() {
    here.queuePair().reset();
    here.queuePair().setServiceLevel(9);
    here.queuePair().connect(there.queuePair().address(), End.patient().serviceLevel(4).build());
    assertEquals(4, standIn.read(Counter.LAST_PRIORITY));
  }

  @Test
  void eachPathTypeGetsAPriorityThatServesIt() {
    assertEquals(2, standIn.read(Counter.LAST_PRIORITY));
    RdmaContext compact =
        open(UrmaOptions.of(Direction.HOST_TO_DEVICE).over(UrmaOptions.PathType.COMPACT));
    QueuePair pair = compact.createQueuePair(compact.createCompletionQueue(64));
    assertEquals(12, standIn.read(Counter.LAST_PRIORITY));

    refused(
        "only the priorities [12, 13, 14, 15]",
        () -> pair.connect(pair.address(), End.patient().serviceLevel(4).build()));

    pair.connect(pair.address());
  }

  @Test
  void allTheInlineBytesThatAreOfferedFitAWriteWithImmediateData() {
    int most = device.capabilities().maxInlineBytes();
    CompletionQueue completions = here.context().createCompletionQueue(64);
    QueuePair pair =
        here.context()
            .createQueuePair(QueuePairOptions.builder(completions).inlineBytes(most).build());
    pair.connect(pair.address());
    pair.post(new ReceiveBatch().receive(1));

    pair.post(
        new SendBatch()
            .write(2, here.memory(), 0, most, here.reach(here.memory()), 1000)
            .immediate(7)
            .inline());

    assertEquals(192, most);
    assertTrue(Done.take(completions, 2).stream().allMatch(it -> it.status() == Status.SUCCESS));
  }

  /** The one's jfr has the number of the other's jetty, whose record comes as the jfr goes. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void endingOnePairDropsNoCompletionOfAnother(boolean reset) {
    CompletionQueue shared = here.context().createCompletionQueue(256);
    long jfrs = standIn.count(Kind.JFR);
    standIn.call("standin_skip_numbers", 1, 0);
    QueuePair ending = here.context().createQueuePair(shared);
    QueuePair other = here.context().createQueuePair(shared);
    other.connect(other.address());
    standIn.call("standin_hold", 1);
    other.post(new SendBatch().write(1, here.memory(), 0, 8, here.reach(here.memory()), 8));

    if (reset) {
      ending.reset();
    } else {
      ending.close();
    }
    standIn.call("standin_hold", 0);

    assertEquals(1, shared.poll(new Completions(2)));
    other.close();
    ending.close();
    assertEquals(jfrs, standIn.count(Kind.JFR), "a deferred jfr goes with its number's sender");
  }

  @Test
  void endingAPairDropsNoMessageOfAQueuePairWhoseJfrHasItsNumber() {
    CompletionQueue shared = here.context().createCompletionQueue(256);
    standIn.call("standin_skip_numbers", 0, 1);
    QueuePair ending = here.context().createQueuePair(shared);
    QueuePair messages =
        here.context().urma().createMessageQueuePair(QueuePairOptions.builder(shared).build());
    messages.post(new ReceiveBatch().receive(1, here.memory(), 0, 8));
    messages.post(
        new SendBatch()
            .send(2, here.memory(), 8, 8)
            .with(here.context().urma().importDestination(messages.address())));

    // Other timers make the driver replace the jetty, with no halt that would save the records.
    ending.connect(ending.address(), End.patient().build());

    assertEquals(2, shared.poll(new Completions(4)));
  }

  @Test
  void onlyTheDefaultPartitionIsServed() {
    for (ContextOptions.Builder options :
        List.of(
            ContextOptions.builder(),
            ContextOptions.builder().urma(UrmaOptions.of(Direction.DEVICE_TO_DEVICE)))) {
      device.open(options.partitionKey(0xffff).build()).close();
      RdmaException refusal =
          assertThrows(
              RdmaException.class, () -> device.open(options.partitionKey(0x8001).build()));
      assertTrue(refusal.getMessage().contains("partitionKey=0x8001"), refusal.getMessage());
    }
  }

  @Test
  void aWrongTokenValueReachesNothing() {
    byte[] guessed = there.memory().descriptor().toBytes();
    guessed[17] ^= 1;
    here.post(
        new SendBatch()
            .read(
                1,
                here.memory(),
                0,
                8,
                here.context().importRegion(RegionDescriptor.fromBytes(guessed)),
                0));
    here.expect(1, Status.REMOTE_ACCESS_ERROR);
  }

  @Test
  void aDescriptorThatClaimsUserInfoIsRefused() {
    byte[] claims = there.memory().descriptor().toBytes();
    claims[21 + 41] |= 0x40;
    refused("user info", () -> here.context().importRegion(RegionDescriptor.fromBytes(claims)));
  }

  @Test
  void oneMessageQueuePairReachesManyThroughASwap() {
    End sender = messageEnd();
    List<End> receivers = List.of(messageEnd(), messageEnd());
    List<Destination> destinations =
        receivers.stream().map(end -> destination(sender, end)).toList();
    manager.swap(UrmaStandIn.DEVICE, "urma");
    for (int i = 0; i < 2; i++) {
      End receiver = receivers.get(i);
      byte[] sent = sender.fill(i, 50);
      receiver.receive(7, 0, 64);
      sender.post(
          new SendBatch()
              .send(1, sender.memory(), i, 50)
              .immediate(i)
              .with(destinations.get(i))
              .read(2, sender.memory(), 100, 50, sender.reach(receiver.memory()), 0)
              .with(destinations.get(i)));
      sender.expect(1, Opcode.SEND, 50);
      sender.expect(2, Opcode.READ, 50);
      assertEquals(i, receiver.expect(7, Opcode.RECEIVE, 50).immediate());
      assertArrayEquals(sent, sender.bytes(100, 50));
    }
    receivers.get(0).queuePair().close();
    sender.post(new SendBatch().send(3).with(destinations.get(0)));
    sender.expect(3, Status.RETRIES_EXCEEDED);
    sender.queuePair().reset();
    receivers.get(1).receive(8, 0, 8);
    sender.post(new SendBatch().send(4).with(destinations.get(1)));
    sender.expect(4, Opcode.SEND, 0);
  }

  @Test
  void chainsToADestinationAllocateNothing() {
    com.sun.management.ThreadMXBean threads =
        (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    End sender = messageEnd();
    MemoryRegion memory = sender.context().allocate(PIECE + 1);
    SendBatch chain =
        new SendBatch()
            .write(1, memory, 0, PIECE + 1, sender.reach(there.memory()), 0)
            .with(destination(sender, messageEnd()));
    Completions batch = new Completions(1);
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 20 && least > 0; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 50; i++) {
        sender.queuePair().post(chain);
        assertEquals(1, sender.completions().poll(batch));
        batch.requireSuccess();
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    assertEquals(0, least);
  }

  @Test
  void aRequestWithoutAUsableDestinationIsRefused() {
    End sender = messageEnd();
    End other = messageEnd();
    Destination closed = destination(sender, other);
    closed.close();
    refused("with(destination)", () -> sender.post(new SendBatch().send(1)));
    refused(
        "with(destination)",
        () -> sender.post(new SendBatch().send(1).with(destination(other, sender))));
    refused(
        "only a request on a message",
        () -> here.post(new SendBatch().send(1).with(destination(here, other))));
    refused("another kind", () -> destination(sender, here));
    assertEquals(
        RdmaException.Kind.CLOSED,
        assertThrows(RdmaException.class, () -> sender.post(new SendBatch().send(1).with(closed)))
            .kind());
    here.queuePair().reset();
    assertEquals(
        RdmaException.Kind.WRONG_STATE,
        assertThrows(RdmaException.class, () -> here.post(new SendBatch().send(1))).kind());
  }

  @Test
  void contextsAreCountedForEachEidAndDirection() {
    assertEquals(1, standIn.count(Kind.CONTEXT));
    RdmaContext first = open(UrmaOptions.of(Direction.DEVICE_TO_DEVICE));
    manager.swap(UrmaStandIn.DEVICE, "urma");
    RdmaContext second = open(UrmaOptions.of(Direction.DEVICE_TO_DEVICE));
    RdmaContext otherEid = device.open(ContextOptions.builder().gidIndex(5).build());
    first.close();
    assertEquals(3, standIn.count(Kind.CONTEXT));
    second.close();
    otherEid.close();
    assertEquals(1, standIn.count(Kind.CONTEXT));
  }

  @Test
  void memoryInASharedSegmentIsRegisteredOnceAndNotPinned() {
    ByteBuffer pool = ByteBuffer.allocateDirect(8192);
    long address = Raw.addressOf(pool);
    long segments = standIn.count(Kind.SEGMENT);
    long nonPinned = standIn.read(Counter.NON_PINNED);
    UrmaOptions options = UrmaOptions.of(Direction.DEVICE_TO_DEVICE).sharing(address, 8192);
    RdmaContext first = open(options);
    RdmaContext second = open(options);
    MemoryRegion part =
        second.urma().register(pool.slice(5000, 100), Pinning.SHARED, Access.REMOTE_WRITE);
    first.close();
    byte[] sent = here.fill(0, 100);
    here.post(new SendBatch().write(1, here.memory(), 0, 100, here.reach(part), 0));
    here.expect(1, Opcode.WRITE, 100);
    assertEquals(ByteBuffer.wrap(sent), pool.slice(5000, 100));
    assertEquals(
        List.of(segments + 1, nonPinned + 1),
        List.of(standIn.count(Kind.SEGMENT), standIn.read(Counter.NON_PINNED)));
    refused(
        "no shared segment", () -> second.urma().registerUnsafe(address + 8190, 3, Pinning.SHARED));
    refused("another segment", () -> open(options.sharing(address, 4096)));
    second.close();
    assertEquals(segments, standIn.count(Kind.SEGMENT));
    here.context().urma().register(pool, Pinning.NON_PINNED);
    assertEquals(nonPinned + 2, standIn.read(Counter.NON_PINNED));
  }

  @Test
  void aSharedSegmentGivesNoMoreThanWasAskedAndEndsWithItsLastSharer() {
    ByteBuffer pool = ByteBuffer.allocateDirect(8192);
    RdmaContext sharer =
        open(UrmaOptions.of(Direction.HOST_TO_DEVICE).sharing(Raw.addressOf(pool), 8192));
    refused("no shared segment", () -> here.context().urma().register(pool, Pinning.SHARED));
    refused("no atomics", () -> sharer.urma().register(pool, Pinning.SHARED, Access.REMOTE_ATOMIC));
    refused("REMOTE_WRITE", () -> sharer.urma().register(pool, Pinning.SHARED, Access.REMOTE_READ));
    assertThrows(RdmaException.class, sharer.urma().register(pool, Pinning.SHARED)::descriptor);

    RemoteRegion part =
        here.reach(sharer.urma().register(pool, Pinning.SHARED, Access.REMOTE_WRITE));
    sharer.close();
    here.fill(0, 8);
    here.post(new SendBatch().write(1, here.memory(), 0, 8, part, 0));
    here.expect(1, Status.REMOTE_ACCESS_ERROR);
    assertEquals(0, pool.getLong(0));
  }

  @Test
  void aContextChoosesItsPathType() {
    assertEquals(0, standIn.read(Counter.LAST_PATH_TYPE));
    open(UrmaOptions.of(Direction.HOST_TO_DEVICE).over(UrmaOptions.PathType.COMPACT))
        .urma()
        .importDestination(messageEnd().queuePair().address());
    assertEquals(1, standIn.read(Counter.LAST_PATH_TYPE));
  }

  @Test
  void anEventFailsItsQueuePairEvenAfterASwap() {
    End end = messageEnd();
    end.receive(2, 0, 8);
    manager.swap(UrmaStandIn.DEVICE, "urma");
    standIn.raise(1, Kind.JFS);
    assertTrue(end.expect(2, Status.FLUSHED).explanation().contains("JFS_ERR"));
  }

  @Test
  void aJettysEventFailsItsQueuePair() {
    there.receive(1, 0, 8);
    standIn.raise(11, Kind.CONTEXT); // The library swallows it, and reports a failure.
    standIn.raise(4, Kind.JETTY);
    assertTrue(there.expect(1, Status.FLUSHED).explanation().contains("JETTY_ERR"));
  }

  @Test
  void aFatalEventEndsAllRequests() {
    here.receive(1, 0, 8);
    standIn.raise(9, Kind.CONTEXT);
    here.expect(1, Status.DEVICE_LOST);
  }

  @Test
  void theLibraryIsStartedOnceAndStoppedByItsLastUser(@TempDir Path elsewhere) throws IOException {
    long inits = standIn.read(Counter.INITS);
    long uninits = standIn.read(Counter.UNINITS);
    try (DeviceManager other = UrmaConformanceTest.start(elsewhere, standIn.settings())) {
      other.swap(UrmaStandIn.DEVICE, "urma");
      manager.unbind(UrmaStandIn.DEVICE);
      assertEquals(
          List.of(inits, uninits),
          List.of(standIn.read(Counter.INITS), standIn.read(Counter.UNINITS)));
    }
    assertEquals(uninits + 1, standIn.read(Counter.UNINITS));
  }

  @Test
  void noRescanRunsWhileADeviceThatLeftIsOpen() throws Exception {
    UrmaDriver driver = new UrmaDriver(standIn.settings());
    Path folder = Files.createDirectory(root.resolve("udma1"));
    Session leaving =
        driver.newSession(
            DeviceInfo.builder("udma1", DeviceInfo.Subsystem.UBCORE)
                .attribute(DeviceInfo.FOLDER, folder.toString())
                .build());
    Session coming = driver.newSession(device.info());
    leaving.open();
    leaving.openContext(0, new Gid(2, new GidAddress(0xfdL << 56, 0x10002), null, null));
    Files.delete(folder);
    standIn.call("standin_unplug", 2);
    try {
      assertTrue(
          assertThrows(RdmaException.class, coming::open)
              .getMessage()
              .contains("gone but still open"));
    } finally {
      leaving.resources().close();
      standIn.call("standin_unplug", 0);
    }
    coming.open();
    coming.resources().close();
  }
}
