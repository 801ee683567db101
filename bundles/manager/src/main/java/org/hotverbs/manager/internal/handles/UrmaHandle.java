package org.hotverbs.manager.internal.handles;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.urma.Destination;
import org.hotverbs.rdma.urma.Pinning;
import org.hotverbs.rdma.urma.UrmaContext;
import org.hotverbs.spi.Buffers;

/** The application's way to URMA's additions. All state is the context's. */
final class UrmaHandle implements UrmaContext {
  private final ContextHandle context;

  UrmaHandle(ContextHandle context) {
    this.context = context;
  }

  @Override
  public QueuePair createMessageQueuePair(QueuePairOptions options) {
    context.binding.require(Feature.RELIABLE_MESSAGE);
    if (options.sharedReceiveQueue().isPresent()) {
      throw new IllegalArgumentException(
          "a message queue pair receives from many peers already, and takes no shared receive queue");
    }
    return context.createQueuePair(options, true);
  }

  @Override
  public Destination importDestination(QueueAddress peer) {
    context.binding.require(Feature.RELIABLE_MESSAGE);
    return context.create(
        session ->
            new DestinationHandle(context, session.urma().importDestination(context.handle, peer)));
  }

  @Override
  public MemoryRegion register(ByteBuffer buffer, Pinning pinning, Access... access) {
    Set<Access> rights = Set.copyOf(Arrays.asList(access));
    ByteBuffer memory = Buffers.registrable(buffer, rights);
    require(pinning);
    return context.create(
        session ->
            new RegionHandle(
                context,
                session.urma().register(context.handle, memory.duplicate(), rights, pinning),
                memory.capacity(),
                memory));
  }

  @Override
  public MemoryRegion registerUnsafe(long address, long length, Pinning pinning, Access... access) {
    ContextHandle.checkRange(address, length);
    require(pinning);
    Set<Access> rights = Set.copyOf(Arrays.asList(access));
    return context.create(
        session ->
            new RegionHandle(
                context,
                session.urma().register(context.handle, address, length, rights, pinning),
                length,
                null));
  }

  private void require(Pinning pinning) {
    if (Objects.requireNonNull(pinning, "pinning") != Pinning.PINNED) {
      context.binding.require(Feature.NON_PINNED);
    }
  }
}
