package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.channel.internal.protocol.RemoteReads;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.Buffers;
import org.jspecify.annotations.Nullable;

/**
 * What a port opens on its device: a context, one completion queue, the packet buffers and, where
 * the device has them, one shared receive queue. Making these and their queue pairs can wait for
 * the driver, so only the device's worker does it.
 */
final class PortQueues {
  /** Each slot also allows so many reads, and so many answers. */
  static final int READS_PER_SLOT = 2;

  /** The receives that each link posts, on a device that cannot share them. */
  static final int OWN_RECEIVES = 8;

  private static final int LINKS_WITH_OWN_RECEIVES_PER_SLOT = 8;
  private static final int MAX_INLINE_BYTES = 128;

  /** What a link has of its own, ready to be connected. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Pair(
      LinkSpec spec,
      QueuePair queuePair,
      QueueAddress address,
      @Nullable MemoryRegion ownMemory,
      @Nullable QueuePair bulk,
      byte[] bulkAddress,
      @Nullable SealedPackets keys) {
    void connect(LinkAddress peer) {
      queuePair.connect(spec.limit(peer.packets()), spec.options());
      if (bulk != null) {
        bulk.connect(spec.limit(Objects.requireNonNull(peer.bulk())), spec.options());
      }
    }

    void close() {
      if (bulk != null) {
        bulk.close();
      }
      queuePair.close();
      if (ownMemory != null) {
        ownMemory.close();
      }
    }
  }

  /** How many buffers it has for sending, and how many for receiving. */
  final int slots;

  final long lockLimit;
  final int maxLinks;
  final RdmaContext context;
  final ByteBuffer packets;
  final MemoryRegion memory;
  final CompletionQueue completions;
  final @Nullable SharedReceiveQueue shared;
  final int inlineBytes;
  final int maxBulkBytes;
  final boolean hasImmediate;

  PortQueues(RdmaDevice device, LinkSpec.Port port, int mostSlots, @Nullable ByteBuffer spare) {
    Capabilities can = device.capabilities();
    boolean shares = can.has(Feature.SHARED_RECEIVE);
    // A NIC saves a fetch over its bus. A software device would only copy once more.
    inlineBytes =
        port.address().isSoftware() ? 0 : Math.min(MAX_INLINE_BYTES, can.maxInlineBytes());
    maxBulkBytes =
        (int)
            Math.min(RemoteReads.PIECE_BYTES, Math.min(can.maxSendBytes(), can.maxMessageBytes()));
    hasImmediate = port.address().speaksRoce() && can.has(Feature.IMMEDIATE);
    lockLimit = PacketMemory.lockLimit(port.address());
    context = device.open(port.contextOptions().nonBlocking(true).overcommit(true).build());
    slots = PacketMemory.take(mostSlots, lockLimit);
    // The port bounds what all its links have under way, so its queue stays small.
    int requests = slots * (2 + 2 * READS_PER_SLOT);
    maxLinks =
        shares
            ? LinkTable.MAX_LINKS
            : Math.max(
                1,
                Math.min(
                    slots * LINKS_WITH_OWN_RECEIVES_PER_SLOT,
                    (can.maxCompletions() - requests) / OWN_RECEIVES));
    try {
      int bytes = slots * PacketMemory.SLOT_BYTES;
      packets = spare != null && spare.capacity() == bytes ? spare : Buffers.allocatePages(bytes);
      memory = context.register(packets);
      completions =
          context.createCompletionQueue(
              Math.min(can.maxCompletions(), requests + (shares ? 0 : maxLinks * OWN_RECEIVES)));
      shared = shares ? context.createSharedReceiveQueue(completions, slots, 1) : null;
    } catch (RuntimeException | Error e) {
      PacketMemory.give(slots, lockLimit);
      context.close();
      throw e;
    }
  }

  void close() {
    PacketMemory.give(slots, lockLimit);
    context.close();
  }

  /** Creates a link's queue pairs, and connects them if the peer's address is known. */
  Pair createPair(LinkSpec spec, @Nullable LinkAddress peer) {
    QueuePairOptions.Builder options =
        QueuePairOptions.builder(completions)
            .sendDepth(spec.sealed() ? QueuePairLink.MAX_SEALED_SENDS : QueuePairLink.MAX_SENDS)
            .inlineBytes(inlineBytes);
    QueuePair queuePair =
        context.createQueuePair(
            (shared == null
                    ? options.receiveDepth(OWN_RECEIVES)
                    : options.sharedReceiveQueue(shared))
                .build());
    QueuePair bulk = null;
    MemoryRegion own = null;
    try {
      if (!spec.sealed()) {
        bulk =
            context.createQueuePair(
                QueuePairOptions.builder(completions)
                    .sendDepth(BulkQueuePair.DEPTH)
                    .receiveDepth(BulkQueuePair.DEPTH)
                    .build());
      }
      own = shared == null ? context.allocate(OWN_RECEIVES * Packet.MAX_BYTES) : null;
      Pair pair =
          new Pair(
              spec,
              queuePair,
              spec.limit(queuePair.address()),
              own,
              bulk,
              bulk == null ? new byte[0] : spec.limit(bulk.address()).toBytes(),
              spec.sealed() ? new SealedPackets() : null);
      if (peer != null) {
        pair.connect(peer);
      }
      return pair;
    } catch (RuntimeException | Error e) {
      queuePair.close();
      if (bulk != null) {
        bulk.close();
      }
      if (own != null) {
        own.close();
      }
      throw e;
    }
  }
}
