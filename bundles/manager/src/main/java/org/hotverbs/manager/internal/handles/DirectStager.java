package org.hotverbs.manager.internal.handles;

import org.hotverbs.rdma.LocalMemory;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.SendStaging;
import org.jspecify.annotations.Nullable;

/**
 * Checks sends, writes and reads of one segment, and stages them straight in the driver's memory.
 * It declines all else, and leaves it to {@link SendQueue} to say what is wrong. Like that, it
 * reads each value of the batch once.
 */
final class DirectStager {
  private static final int SENDS = 1 << Opcode.SEND.ordinal();
  private static final int WRITES = 1 << Opcode.WRITE.ordinal();
  private static final int READS = 1 << Opcode.READ.ordinal();
  private static final int PLAIN_FLAGS = SendBatch.SIGNALLED | SendBatch.FENCED;

  private final SendQueue queue;
  private final Ledger ledger;
  private final ContextHandle context;
  private final long queuePair;
  private final int deviceOpcodes;
  private final int outboundFlags;
  private final int inlineBytes;
  private final long maxBytes;

  DirectStager(SendQueue queue, QueuePairHandle owner, int inlineBytes) {
    this.queue = queue;
    this.ledger = queue.ledger;
    this.context = owner.context;
    this.queuePair = owner.handle;
    this.inlineBytes = inlineBytes;
    Capabilities device = context.binding.capabilities();
    deviceOpcodes =
        owner.connectionless
            ? 0
            : (device.has(Feature.SEND) ? SENDS : 0)
                | (device.has(Feature.WRITE) ? WRITES : 0)
                | (device.has(Feature.READ) ? READS : 0);
    outboundFlags =
        PLAIN_FLAGS | SendBatch.INLINE | (device.has(Feature.IMMEDIATE) ? SendBatch.IMMEDIATE : 0);
    maxBytes = Math.min(device.maxSendBytes(), device.maxMessageBytes());
  }

  /** Stages all of so many requests, or returns false. */
  boolean stage(SendStaging driver, SendBatch batch, int first, int count) {
    int place = 0;
    do {
      int run = stageRun(driver, batch, first, place, count);
      if (run == 0) {
        return false;
      }
      place += run;
    } while (place < count);
    return true;
  }

  /**
   * Stages requests for as long as they name the same memory, and returns how many. One look at the
   * regions serves them all, since closing one waits for the posts that are inside their gates.
   */
  private int stageRun(SendStaging driver, SendBatch batch, int first, int place, int end) {
    LocalMemory memory = batch.memory(first + place, 0);
    RemoteRegion given = batch.remote(first + place);
    RegionHandle region;
    long address;
    long bytes;
    if (memory instanceof RegionHandle whole) {
      region = whole;
      address = whole.address;
      bytes = whole.length();
    } else if (memory instanceof PoolHandle.Slice slice) {
      region = slice.region();
      address = region.address + slice.offset;
      bytes = slice.length();
    } else {
      return 0;
    }
    if (!isOpenHere(region)) {
      return 0;
    }
    ImportHandle remote =
        given instanceof ImportHandle imported && isOpenHere(imported) ? imported : null;
    int opcodes =
        deviceOpcodes & (remote == null ? SENDS : region.writable ? WRITES | READS : WRITES);
    int next = place;
    do {
      if (!stageOne(
          driver, batch, first + next, next, memory, address, bytes, region.key, remote, opcodes)) {
        break;
      }
    } while (++next < end);
    return next - place;
  }

  private boolean stageOne(
      SendStaging driver,
      SendBatch batch,
      int request,
      int place,
      LocalMemory memory,
      long address,
      long bytes,
      long key,
      @Nullable ImportHandle remote,
      int opcodes) {
    Opcode opcode = batch.opcode(request);
    int flags = batch.flags(request);
    long offset = batch.offset(request, 0);
    int length = batch.length(request, 0);
    long remoteOffset = batch.remoteOffset(request);
    if (batch.segments(request) != 1
        || batch.memory(request, 0) != memory
        || batch.remote(request) != remote
        || (opcodes & 1 << opcode.ordinal()) == 0
        || ((flags & ~PLAIN_FLAGS) != 0 && !allowsExtras(opcode, flags, length))
        || length > maxBytes
        || !covers(bytes, offset, length)
        || (remote != null && !covers(remote.length(), remoteOffset, length))) {
      return false;
    }
    long token =
        ledger.prepare(
            place, batch.id(request), opcode, length, (flags & SendBatch.SIGNALLED) != 0);
    driver.stageSend(
        queuePair,
        place,
        token,
        opcode,
        queue.signalIfDue(flags, (int) token),
        (int) batch.operand(request),
        address + offset,
        length,
        key,
        remote == null ? 0 : remote.address + remoteOffset,
        remote == null ? 0 : remote.key);
    return true;
  }

  private boolean allowsExtras(Opcode opcode, int flags, int length) {
    return opcode != Opcode.READ
        && (flags & ~outboundFlags) == 0
        && ((flags & SendBatch.INLINE) == 0 || length <= inlineBytes);
  }

  private boolean isOpenHere(Child handle) {
    return handle.context == context && !handle.isClosed();
  }

  private static boolean covers(long bytes, long offset, int length) {
    return length > 0 && offset >= 0 && offset <= bytes - length;
  }
}
