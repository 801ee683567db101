package org.hotverbs.kernel.guest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.driver.verbs.VerbsDriver;
import org.hotverbs.kernel.Program;
import org.hotverbs.kernel.guest.DriverRig.Done;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What the drivers' interface promises the manager, checked against the kernel. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"rxe", "verbs"})
class DriverContractInGuest {
  private final String driver;
  private DriverRig rig;
  private long sender;
  private long receiver;

  DriverContractInGuest(String driver) {
    this.driver = driver;
  }

  @BeforeEach
  void connect() {
    rig =
        new DriverRig(
            driver.equals("rxe") ? new RxeDriver() : new VerbsDriver(),
            "rxe0",
            DriverRig.RXE0_ADDRESS);
    sender = rig.queuePair();
    receiver = rig.queuePair();
    rig.connect(sender, receiver);
  }

  @AfterEach
  void close() throws Exception {
    rig.close();
  }

  @Test
  void declaresTheKernelsLimits() {
    Capabilities limits = rig.session.capabilities();
    EnumSet<Feature> features = EnumSet.range(Feature.SEND, Feature.SHARED_RECEIVE);
    features.add(Feature.RDMA_CM);
    assertEquals(features, limits.features());
    assertEquals(
        List.of(512, 32767, 128),
        List.of(limits.maxInlineBytes(), limits.maxCompletions(), limits.maxReadDepth()));
    assertEquals(1, limits.apiVersion() >> 16);
    assertEquals(1024, rig.session.describe(rig.info).ports().get(0).mtu());

    long cq = rig.session.createCompletionQueue(rig.context, limits.maxCompletions());
    long shared = rig.session.createSharedReceiveQueue(rig.context, cq, 1, limits.maxSegments());
    assertTrue(
        rig.session.queuePairNumber(
                rig.session.createQueuePair(
                    rig.context,
                    new QueuePairSpec(
                        cq,
                        cq,
                        OptionalLong.of(shared),
                        1,
                        1,
                        limits.maxSegments(),
                        limits.maxInlineBytes())))
            > 0);
  }

  @Test
  void emptyRequestsComplete() {
    rig.post(receiver, 1, Opcode.RECEIVE, 0, 0);
    rig.post(sender, 2, Opcode.SEND, 0, 0);
    rig.post(sender, 3, Opcode.WRITE, 0, 0);
    rig.post(sender, 4, Opcode.READ, 0, 0);
    rig.expect(Done.received(1, 0), Done.sent(2), Done.sent(3), Done.sent(4));
  }

  @Test
  void tokensAndImmediateDataKeepEveryBit() {
    rig.post(receiver, Long.MIN_VALUE + 1, Opcode.RECEIVE, 0, 0);
    Requests write = rig.request(-1, Opcode.WRITE, SendBatch.IMMEDIATE | SendBatch.INLINE, 0, 24);
    write.setOperands(0, 0x80010203, 0);
    rig.session.postSend(sender, write);
    rig.expect(
        Done.sent(-1),
        new Done(Long.MIN_VALUE + 1, Status.SUCCESS, Opcode.RECEIVE_WRITE, 24, 0x80010203L));
  }

  @Test
  void aFailureIsReportedThoughUnsignalledAndFlushesTheRest() {
    rig.post(sender, 1, Opcode.RECEIVE, 0, 8);
    Requests write = rig.request(2, Opcode.WRITE, 0, 0, 8);
    write.setRequest(0, 2, Opcode.WRITE, 0, 8, 1);
    write.setRemote(0, rig.remote.address(), rig.remote.key() ^ 1);
    rig.session.postSend(sender, write);
    rig.expect(Done.failed(2, Status.REMOTE_ACCESS_ERROR), Done.failed(1, Status.FLUSHED));
  }

  @Test
  void aHaltedQueuePairTakesNoMoreData() {
    long impatient = rig.queuePair();
    long halted = rig.queuePair();
    rig.session.connect(
        impatient,
        rig.session.address(halted),
        ConnectOptions.builder().ackTimeout(10).retries(1).build(),
        0);
    rig.session.connect(
        halted, rig.session.address(impatient), ConnectOptions.builder().build(), 0);
    rig.session.halt(halted);
    rig.session.halt(halted);
    rig.memory.putLong(0, 7);
    rig.post(impatient, 1, Opcode.WRITE, 0, 8);
    rig.expect(Done.failed(1, Status.RETRIES_EXCEEDED));
    assertEquals(0, rig.memory.getLong(rig.memory.capacity() / 2));
  }

  @Test
  void aResetEmptiesBothQueuesAndKeepsTheNumber() {
    int number = rig.session.queuePairNumber(sender);
    for (int round = 0; round < 5; round++) {
      for (int i = 0; i < DriverRig.DEPTH; i++) {
        rig.post(sender, i, Opcode.RECEIVE, 0, 8);
        rig.post(sender, i, Opcode.SEND, 0, 8);
      }
      for (long queuePair : new long[] {sender, receiver}) {
        rig.session.halt(queuePair);
        rig.session.reset(queuePair);
      }
      rig.discardCompletions();
      rig.connect(sender, receiver);
      rig.exchange(sender, receiver);
      rig.exchange(receiver, sender);
    }
    assertEquals(number, rig.session.queuePairNumber(sender));
  }

  @Test
  void anUnconnectedQueuePairCanBeHaltedAndReset() {
    long one = rig.queuePair();
    long other = rig.queuePair();
    rig.post(one, 1, Opcode.RECEIVE, 0, 8);
    rig.session.halt(one);
    rig.session.reset(one);
    rig.discardCompletions();
    rig.connect(one, other);
    rig.exchange(other, one);
  }

  @Test
  void aSharedReceiveQueueOutlivesOneOfItsQueuePairs() {
    long shared = rig.session.createSharedReceiveQueue(rig.context, rig.cq, DriverRig.DEPTH, 1);
    long first = rig.queuePair(OptionalLong.of(shared));
    long second = rig.queuePair(OptionalLong.of(shared));
    rig.connect(first, second);
    rig.session.postSharedReceive(shared, rig.request(1, Opcode.RECEIVE, 0, 100, 8));
    rig.session.postSharedReceive(shared, rig.request(2, Opcode.RECEIVE, 0, 100, 8));
    rig.post(second, 3, Opcode.SEND, 0, 8);
    rig.expect(Done.received(1, 8), Done.sent(3));

    rig.session.halt(first);
    rig.session.destroyQueuePair(first);
    rig.session.halt(second);
    rig.session.reset(second);
    long third = rig.queuePair();
    rig.connect(second, third);
    rig.post(third, 4, Opcode.SEND, 0, 4);
    rig.expect(Done.received(2, 4), Done.sent(4));
  }

  @Test
  void eachArmingWakesAndAnUnreadEventDoesNotBlockDestruction() throws InterruptedException {
    for (int round = 0; round < 3; round++) {
      CountDownLatch woken = new CountDownLatch(1);
      assertTrue(rig.session.arm(rig.cq, woken::countDown));
      assertFalse(woken.await(50, TimeUnit.MILLISECONDS));
      rig.post(sender, round, Opcode.WRITE, 0, 8);
      assertTrue(woken.await(DriverRig.PATIENCE.toSeconds(), TimeUnit.SECONDS));
      rig.expect(Done.sent(round));
    }
    rig.session.destroyQueuePair(sender);
    rig.session.destroyQueuePair(receiver);
    rig.session.destroyCompletionQueue(rig.cq);
  }

  @Test
  void theOtherDriverTakesOverWithRequestsOutstanding() {
    rig.post(sender, 1, Opcode.SEND, 0, 8);
    rig.handOverTo(driver.equals("rxe") ? new VerbsDriver() : new RxeDriver());
    rig.post(receiver, 2, Opcode.RECEIVE, 100, 8);
    rig.expect(Done.sent(1), Done.received(2, 8));
  }

  @Test
  void aReadOnlyViewOfAMappingCanBeSentFromButNotWrittenTo() throws IOException {
    Path path = Files.write(Files.createTempFile("region", ""), new byte[] {42});
    try (FileChannel file =
        FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      ByteBuffer mapping = file.map(FileChannel.MapMode.PRIVATE, 0, 1).asReadOnlyBuffer();
      Registration region = rig.session.register(rig.context, mapping, Set.of(Access.REMOTE_READ));
      Requests write = rig.request(1, Opcode.WRITE, 0, 0, 1);
      write.setSegment(0, 0, region.address(), 1, region.key());
      rig.session.postSend(sender, write);
      rig.expect(Done.sent(1));
      assertEquals(42, rig.memory.get(rig.memory.capacity() / 2));

      rig.memory.put(rig.memory.capacity() / 2, (byte) 7);
      Requests read = rig.request(2, Opcode.READ, 0, 0, 1);
      read.setSegment(0, 0, region.address(), 1, region.key());
      rig.session.postSend(sender, read);
      rig.expect(Done.failed(2, Status.LOCAL_PROTECTION_ERROR));
      assertEquals(42, mapping.get(0));
    }
  }

  @Test
  void closingTheResourcesGivesBackEveryDescriptor() throws Exception {
    long before = rdmaDescriptors();
    try (DriverRig other =
        new DriverRig(new VerbsDriver(), "rxe1", DriverRig.ipv4(1, 0x0a4d0002))) {
      other.queuePair(
          OptionalLong.of(other.session.createSharedReceiveQueue(other.context, other.cq, 1, 1)));
      // The device, its events and one completion channel.
      assertEquals(before + 3, rdmaDescriptors());
    }
    assertEquals(before, rdmaDescriptors());
  }

  private static long rdmaDescriptors() {
    return Program.run("ls -l /proc/" + ProcessHandle.current().pid() + "/fd")
        .lines()
        .filter(line -> line.contains("infiniband"))
        .count();
  }
}
