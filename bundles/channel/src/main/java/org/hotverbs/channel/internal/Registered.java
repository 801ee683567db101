package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.hotverbs.channel.Memory;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RdmaException;

/** An application's memory, with its registration on each rail that has needed it. */
final class Registered implements Memory {
  private static final int PAGE = 4096;
  private static final int MAX_ALLOCATION = Integer.MAX_VALUE - 2 * PAGE;

  /** The domain's own view, whose position and limit nobody moves. */
  final ByteBuffer bytes;

  private final Hub hub;
  private final ByteBuffer shown;
  private final Map<Rail, MemoryRegion> regions = new HashMap<>(2);
  private boolean closed;

  Registered(Hub hub, ByteBuffer buffer) {
    if (!buffer.isDirect() || buffer.isReadOnly() || !buffer.hasRemaining()) {
      throw new IllegalArgumentException(
          "give a writable direct buffer with bytes remaining, or use allocate(): buffer="
              + buffer);
    }
    this.hub = hub;
    this.bytes = buffer.slice();
    this.shown = buffer.slice();
  }

  /** Takes whole pages, since some devices open a region's pages to the peer in full. */
  static ByteBuffer allocatePages(int length) {
    if (length < 1 || length > MAX_ALLOCATION) {
      throw new IllegalArgumentException(
          "length must be from 1 to " + MAX_ALLOCATION + ": length=" + length);
    }
    try {
      return ByteBuffer.allocateDirect(((length + PAGE - 1) & -PAGE) + PAGE - 1)
          .alignedSlice(PAGE)
          .slice(0, length);
    } catch (OutOfMemoryError e) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "cannot allocate " + length + " bytes; raise -XX:MaxDirectMemorySize",
          e);
    }
  }

  /** Returns the memory, once it is known to be open, of this domain, and to hold the range. */
  static Registered checked(Hub hub, Memory memory, int offset, int length) {
    if (!(memory instanceof Registered own) || own.hub != hub) {
      throw new IllegalArgumentException(
          "the memory is not from this domain: get it from its allocate() or register()");
    }
    own.requireOpen();
    if (offset < 0 || length < 0 || offset > own.bytes.capacity() - length) {
      throw new IllegalArgumentException(
          "the range lies outside its memory: offset="
              + offset
              + " length="
              + length
              + " memory="
              + own.bytes.capacity());
    }
    return own;
  }

  MemoryRegion on(Rail rail) {
    requireOpen();
    MemoryRegion region = regions.get(rail);
    if (region == null) {
      regions.keySet().removeIf(Rail::isClosed);
      region = rail.context.register(bytes);
      regions.put(rail, region);
    }
    return region;
  }

  @Override
  public ByteBuffer buffer() {
    return shown;
  }

  @Override
  public void close() {
    hub.locked(
        () -> {
          closed = true;
          regions.values().forEach(MemoryRegion::close);
          regions.clear();
        });
  }

  private void requireOpen() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the memory was closed");
    }
  }
}
