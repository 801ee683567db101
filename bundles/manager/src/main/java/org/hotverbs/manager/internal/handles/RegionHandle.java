package org.hotverbs.manager.internal.handles;

import java.nio.ByteBuffer;
import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** Registered memory. Holding the buffer here keeps it from the garbage collector. */
sealed class RegionHandle extends Child implements MemoryRegion permits DeviceMemoryHandle {
  final long address;
  final long key;
  final boolean writable;
  private final Registration registration;
  private final long length;
  private final @Nullable ByteBuffer buffer;

  RegionHandle(
      ContextHandle context, Registration registration, long length, @Nullable ByteBuffer buffer) {
    super(context, registration.handle());
    this.registration = registration;
    this.address = registration.address();
    this.key = registration.key();
    this.length = length;
    this.buffer = buffer;
    this.writable = buffer == null || !buffer.isReadOnly();
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public ByteBuffer buffer() {
    if (buffer == null) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "memory that was registered by its address has no buffer");
    }
    return buffer;
  }

  @Override
  public RegionDescriptor descriptor() {
    return descriptor(0, length);
  }

  RegionDescriptor descriptor(long offset, long partLength) {
    return guard.control(
        session -> {
          requireOpen("region");
          return session.describeRegion(registration, offset, partLength);
        });
  }

  @Override
  void release(@Nullable Session session) {
    if (session != null) {
      context.recentPosters.awaitPostsInFlight();
      // Not caught: if this fails the region stays in its context, and so its memory stays alive.
      session.deregister(handle);
    }
  }

  @Override
  Resource describe() {
    return context.resource(Resource.Type.REGION, null, length, null);
  }
}
