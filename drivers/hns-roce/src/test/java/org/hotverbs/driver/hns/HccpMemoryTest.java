package org.hotverbs.driver.hns;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.DeviceMemory;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.spi.Buffers;
import org.hotverbs.standin.ascend.AscendStandIn;
import org.hotverbs.standin.ascend.AscendStandIn.Condition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HccpMemoryTest extends HccpTestBase {
  private static final int PAGE = Buffers.pageBytes();

  @BeforeEach
  void connectEnds() throws IOException {
    connect();
    here.memory().buffer().putLong(0, 42);
  }

  @Test
  void regionsOnOnePageShareItsMappingUntilTheLastHasGone() {
    ByteBuffer page = Buffers.allocatePages(PAGE);
    long before = standIn.call("open_things");
    MemoryRegion first = there.context().register(page.slice(8, 8));
    MemoryRegion second = there.context().register(page.slice(104, 8), Access.REMOTE_WRITE);
    first.close();

    writeInto(second);

    assertEquals(42, page.get(104));
    assertEquals(before + 1, standIn.call("open_things"));
    second.close();
    assertEquals(before, standIn.call("open_things"));
  }

  @Test
  void aRegionThatReachesBeyondAMappingIsRefusedWithTheRemedy() {
    ByteBuffer pages = Buffers.allocatePages(2 * PAGE);
    MemoryRegion first = there.context().register(pages.slice(0, 8));

    assertRefused("use allocate()", () -> there.context().register(pages.slice(16, PAGE)));

    first.close();
    writeInto(there.context().register(pages.slice(16, PAGE), Access.REMOTE_WRITE));
  }

  @Test
  void pagesThatMayHaveBeenFreedAreNeverReachedThroughTheirOldMapping() {
    ByteBuffer pages = Buffers.allocatePages(2 * PAGE);
    MemoryRegion large = there.context().register(pages.slice(0, PAGE + 8));
    MemoryRegion neighbour = there.context().register(pages.slice(PAGE + 16, 8));
    large.close();

    assertRefused("close the smaller region", () -> there.context().register(pages.slice(0, 8)));

    neighbour.close();
    writeInto(there.context().register(pages.slice(0, 8), Access.REMOTE_WRITE));
  }

  @Test
  void whereTheHostsMemoryCannotBeMappedTheNpusStillServes() {
    standIn.set(Condition.OLD_KERNEL, 1);

    assertRefused("Up to Linux 5.10", () -> there.context().allocate(8));
    assertRefused("Up to Linux 5.10", () -> there.context().createPool(8, 8));

    writeInto(there.context().allocateOnDevice(8, Access.REMOTE_WRITE));
  }

  @Test
  void anAddressMayBeTheNpusOrTheHosts() {
    DeviceMemory npus = there.context().allocateOnDevice(16);
    ByteBuffer hosts = Buffers.allocatePages(8);

    writeInto(there.context().registerUnsafe(npus.address() + 8, 8, Access.REMOTE_WRITE)).close();
    writeInto(there.context().registerUnsafe(manager.addressOf(hosts), 8, Access.REMOTE_WRITE))
        .close();

    ByteBuffer copy = ByteBuffer.allocate(16);
    npus.copyTo(copy, 0);
    assertEquals(ByteBuffer.allocate(16).put(8, (byte) 42), copy.flip());
    assertEquals(42, hosts.get(0));
  }

  @Test
  void npuMemoryOutlivesASwapAndNotItsClose() {
    DeviceMemory memory = there.context().allocateOnDevice(8);
    memory.copyFrom(ByteBuffer.allocate(8).putLong(0, 7).asReadOnlyBuffer(), 0);
    manager.swap(AscendStandIn.DEVICE, "hns-roce");
    ByteBuffer copy = ByteBuffer.allocate(8);

    memory.copyTo(copy, 0);
    memory.close();

    assertEquals(7, copy.getLong(0));
    assertRefused("closed", () -> memory.copyTo(copy.clear(), 0));
    assertRefused("use copyFrom and copyTo", memory::buffer);
  }

  @Test
  void noCopyReachesOutsideNpuMemoryOrBeyondItsContext() {
    DeviceMemory memory = there.context().allocateOnDevice(8);
    ByteBuffer word = ByteBuffer.allocate(8);

    for (long offset : new long[] {-1, 1, Long.MAX_VALUE, Long.MIN_VALUE}) {
      assertThrows(IndexOutOfBoundsException.class, () -> memory.copyFrom(word, offset));
      assertThrows(IndexOutOfBoundsException.class, () -> memory.copyTo(word, offset));
    }
    there.context().close();

    assertRefused("closed", () -> memory.copyFrom(word, 0));
    assertEquals(0, word.position());
  }

  @Test
  void moreThanTheNpuHasIsRefused() {
    assertRefused("npu-smi", () -> there.context().allocateOnDevice(1L << 40));
    assertRefused("npu-smi", () -> there.context().allocateOnDevice(Long.MAX_VALUE));
  }

  private MemoryRegion writeInto(MemoryRegion target) {
    here.post(new SendBatch().write(1, here.memory(), 0, 8, here.reach(target), 0));
    here.expect(1, Opcode.WRITE, 8);
    return target;
  }

  private static void assertRefused(String part, Runnable call) {
    String message = assertThrows(RdmaException.class, call::run).getMessage();
    assertTrue(message.contains(part), message);
  }
}
