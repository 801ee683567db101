package org.hotverbs.manager.internal.handles;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import org.hotverbs.rdma.LocalMemory;
import org.hotverbs.rdma.MemoryPool;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.spi.Buffers;
import org.jspecify.annotations.Nullable;

/** One region, cut into slices that each start on a cache line. */
final class PoolHandle implements MemoryPool {
  private static final int CACHE_LINE = 64;

  private final RegionHandle region;
  private final ArrayDeque<Slice> free;

  PoolHandle(RegionHandle region, int sliceLength, int slices) {
    this.region = region;
    this.free = new ArrayDeque<>(slices);
    for (int i = 0; i < slices; i++) {
      free.add(new Slice((int) (i * stride(sliceLength)), sliceLength));
    }
  }

  static int bytesFor(int sliceLength, int slices) {
    long bytes = stride(sliceLength) * slices;
    if (sliceLength < 1 || slices < 1 || bytes > Buffers.MAX_ALLOCATION) {
      throw new IllegalArgumentException(
          "a pool needs at least one slice of one byte, and holds at most "
              + Buffers.MAX_ALLOCATION
              + " bytes: sliceLength="
              + sliceLength
              + " slices="
              + slices);
    }
    return (int) bytes;
  }

  private static long stride(int sliceLength) {
    return ((long) sliceLength + CACHE_LINE - 1) & -CACHE_LINE;
  }

  @Override
  public synchronized @Nullable LocalMemory acquire() {
    region.requireOpen("pool");
    Slice slice = free.poll();
    if (slice != null) {
      slice.taken = true;
      slice.buffer.clear();
    }
    return slice;
  }

  @Override
  public synchronized int available() {
    return free.size();
  }

  @Override
  public void close() {
    region.close();
  }

  private synchronized void giveBack(Slice slice) {
    if (slice.taken) {
      slice.taken = false;
      free.push(slice); // The last one used is the likeliest to be in a cache.
    }
  }

  /** A part of the pool's region. */
  final class Slice implements LocalMemory {
    final int offset;
    private final ByteBuffer buffer;
    private volatile boolean taken;

    private Slice(int offset, int length) {
      this.offset = offset;
      this.buffer = region.buffer().slice(offset, length).order(ByteOrder.nativeOrder());
    }

    RegionHandle region() {
      if (!taken) {
        throw Child.closed("slice");
      }
      return region;
    }

    @Override
    public long length() {
      return buffer.capacity();
    }

    @Override
    public ByteBuffer buffer() {
      return buffer;
    }

    @Override
    public RegionDescriptor descriptor() {
      return region().descriptor(offset, length());
    }

    @Override
    public void close() {
      giveBack(this);
    }
  }
}
