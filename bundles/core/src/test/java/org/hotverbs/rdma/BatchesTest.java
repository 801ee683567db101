package org.hotverbs.rdma;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchesTest {
  private record Memory(long length) implements LocalMemory, RemoteRegion {
    @Override
    public ByteBuffer buffer() {
      throw new AssertionError("a batch never touches the bytes");
    }

    @Override
    public RegionDescriptor descriptor() {
      throw new AssertionError("a batch never asks the driver");
    }

    @Override
    public void close() {}
  }

  private final Memory memory = new Memory(1000);

  @Test
  void growingKeepsEveryRequestAndSegment() {
    SendBatch batch = new SendBatch();
    for (int i = 0; i < 100; i++) {
      batch
          .write(i, memory, i, 1, memory, 2L * i)
          .segment(memory, 0, i)
          .segment(memory, 3L * i, 1)
          .immediate(-i);
    }
    assertEquals(100, batch.size());
    for (int i = 0; i < 100; i++) {
      assertArrayEquals(
          new long[] {i, 3, 2L * i, -i, i, i, 3L * i},
          new long[] {
            batch.id(i),
            batch.segments(i),
            batch.remoteOffset(i),
            batch.operand(i),
            batch.offset(i, 0),
            batch.length(i, 1),
            batch.offset(i, 2)
          });
      assertSame(memory, batch.remote(i));
    }
  }

  @Test
  void marksApplyToTheLastRequestAndDoNotOutliveAClear() {
    SendBatch batch =
        new SendBatch()
            .send(1)
            .write(2, memory, 0, 1, memory, 0)
            .inline()
            .fenced()
            .immediate(5)
            .unsignalled();
    assertEquals(SendBatch.SIGNALLED, batch.flags(0));
    assertEquals(SendBatch.INLINE | SendBatch.FENCED | SendBatch.IMMEDIATE, batch.flags(1));
    batch.clear().send(3).send(4);
    assertEquals(SendBatch.SIGNALLED, batch.flags(1));
    assertEquals(0, batch.segments(1));
    assertNull(batch.remote(1));
  }

  @Test
  void atomicsKeepTheirOperandsApart() {
    SendBatch batch =
        new SendBatch()
            .compareAndSwap(1, memory, 0, memory, 8, 11, 22)
            .fetchAndAdd(2, memory, 8, memory, 8, 33);
    assertEquals(
        List.of(11L, 22L, 33L), List.of(batch.expected(0), batch.operand(0), batch.operand(1)));
    assertThrows(IllegalArgumentException.class, batch::inline);
    assertThrows(IllegalArgumentException.class, () -> batch.immediate(1));
    assertThrows(IllegalArgumentException.class, () -> batch.segment(memory, 0, 1));
    assertEquals(33, batch.operand(1));
  }

  @ParameterizedTest
  @CsvSource({"-1, 1", "0, -1", "1000, 1", "0, 1001", "9223372036854775807, 1"})
  void aSegmentOutsideItsMemoryLeavesTheBatchAsItWas(long offset, int length) {
    ReceiveBatch batch = new ReceiveBatch().receive(1, memory, 1000, 0);
    assertThrows(IllegalArgumentException.class, () -> batch.receive(2, memory, offset, length));
    assertThrows(IllegalArgumentException.class, () -> batch.segment(memory, offset, length));
    assertEquals(List.of(1, 1), List.of(batch.size(), batch.segments(0)));
  }

  @Test
  void anEmptyBatchHasNothingToMark() {
    assertThrows(IllegalStateException.class, () -> new SendBatch().send(1).clear().unsignalled());
    assertThrows(IllegalStateException.class, () -> new ReceiveBatch().segment(memory, 0, 1));
  }

  @Test
  void aBatchFullOfRequestsRefusesMore() {
    ReceiveBatch batch = new ReceiveBatch();
    IntStream.range(0, RequestBatch.MAX_SIZE).forEach(batch::receive);
    assertThrows(IllegalStateException.class, () -> batch.receive(0));
    assertEquals(RequestBatch.MAX_SIZE, batch.size());
  }

  @Test
  void aBatchFullOfSegmentsRefusesMore() {
    SendBatch batch = new SendBatch().send(1);
    IntStream.rangeClosed(0, RequestBatch.MAX_SIZE).forEach(i -> batch.segment(memory, 0, 1));
    assertThrows(IllegalStateException.class, () -> batch.segment(memory, 0, 1));
    assertEquals(1 + RequestBatch.MAX_SIZE, batch.segments(0));
  }

  @Test
  void completionsGiveBackWhatWasAdded() {
    Completions batch = new Completions(2);
    batch.add(-1, Status.SUCCESS, Opcode.RECEIVE, 0xffffff, Integer.MAX_VALUE, 0xffffffffL, null);
    batch.requireSuccess();
    assertEquals(
        List.of(-1L, 0xffffff, Integer.MAX_VALUE, true, -1),
        List.of(
            batch.id(0),
            batch.queuePair(0),
            batch.length(0),
            batch.hasImmediate(0),
            batch.immediate(0)));
    assertThrows(IndexOutOfBoundsException.class, () -> batch.id(1));
    batch.add(2, Status.DEVICE_LOST, Opcode.READ, 3, 0, Completions.NO_IMMEDIATE, "unplugged");
    assertFalse(batch.hasImmediate(1));
    RdmaException failure = assertThrows(RdmaException.class, batch::requireSuccess);
    assertEquals(RdmaException.Kind.DEVICE_LOST, failure.kind());
    assertEquals("READ id=2 ended with DEVICE_LOST: unplugged", failure.getMessage());
  }
}
