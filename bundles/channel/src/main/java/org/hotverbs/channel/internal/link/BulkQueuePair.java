package org.hotverbs.channel.internal.link;

import java.util.Objects;
import org.hotverbs.channel.internal.protocol.BulkQueue;
import org.hotverbs.channel.internal.protocol.Region;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.jspecify.annotations.Nullable;

/** The second queue pair of a {@link QueuePairLink}. Used under the domain's lock. */
final class BulkQueuePair implements BulkQueue {
  /** How many receives, and how many sends, may be under way. */
  static final int DEPTH = 16;

  /** A channel stages at most this part of the memory that its process may lock. */
  private static final int STAGINGS_IN_LOCK_LIMIT = 32;

  private final QueuePairLink link;
  private final PortContext port;
  private final QueuePair queuePair;
  private final boolean optional;
  private final LinkedQueue.Node<QueuePairLink> asReader;
  private final LinkedQueue.Node<QueuePairLink> asResponder;
  private int maxBytes;
  private int receives;
  private int sends;

  /** If the link is {@code optional}, memory that the device refuses fails the link and no call. */
  BulkQueuePair(QueuePairLink link, PortContext port, QueuePair queuePair, boolean optional) {
    this.link = link;
    this.port = port;
    this.queuePair = queuePair;
    this.optional = optional;
    asReader = new LinkedQueue.Node<>(link);
    asResponder = new LinkedQueue.Node<>(link);
    maxBytes = port.queues.maxBulkBytes;
  }

  void limitTo(int peerMaxBytes) {
    maxBytes = Math.min(maxBytes, peerMaxBytes);
  }

  @Override
  public int maxBytes() {
    return maxBytes;
  }

  @Override
  public int maxStagingBytes() {
    return (int)
        Long.highestOneBit(Math.min(1 << 30, port.queues.lockLimit / STAGINGS_IN_LOCK_LIMIT));
  }

  @Override
  public boolean register(Region region) {
    return registration(region) != null;
  }

  @Override
  public boolean canReceive(Region into) {
    return link.works()
        && receives < DEPTH
        && register(into)
        && port.readShare.allows(link.peer.reads, asReader, receives > 0);
  }

  @Override
  public boolean receive(Region into, int offset, int length) {
    ReceiveBatch request =
        port.receives
            .clear()
            .receive(
                RequestId.of(link.id, RequestId.READ, 0),
                Objects.requireNonNull(registration(into)),
                offset,
                length);
    try {
      if (queuePair.post(request) == 1) {
        receives++;
        port.readShare.take(link.peer.reads);
        return true;
      }
      link.stall();
    } catch (RdmaException | IllegalArgumentException e) {
      link.fail(String.valueOf(e.getMessage()));
    } finally {
      // A batch keeps the memory that it last named, also when cleared, and so keeps it from being
      // freed.
      request.clear().receive(0, port.queues.memory, 0, 0);
    }
    return false;
  }

  @Override
  public boolean send(@Nullable Region from, int offset, int length) {
    if (!link.works() || sends >= DEPTH) {
      return false;
    }
    MemoryRegion memory = from == null ? null : registration(from);
    if ((from != null && memory == null)
        || !port.answerShare.allows(link.peer.answers, asResponder, sends > 0)) {
      return false;
    }
    long id = RequestId.of(link.id, RequestId.ANSWER, 0);
    SendBatch request = port.requests.clear();
    boolean posted =
        link.post(
            queuePair,
            memory == null ? request.send(id) : request.send(id, memory, offset, length));
    request.clear().send(0, port.queues.memory, 0, 0);
    if (posted) {
      sends++;
      port.answerShare.take(link.peer.answers);
    }
    return posted;
  }

  boolean isIdle() {
    return receives == 0 && sends == 0;
  }

  void received() {
    receives--;
    link.peer.reads.held--;
  }

  void sent() {
    sends--;
    link.peer.answers.held--;
  }

  /** Gives up its shares of the port. The link closes the queue pair. */
  void leave() {
    asReader.remove();
    asResponder.remove();
    link.peer.reads.held -= receives;
    link.peer.answers.held -= sends;
  }

  private @Nullable MemoryRegion registration(Region region) {
    try {
      return ((DeviceRegion) region).on(link);
    } catch (RdmaException e) {
      if (!optional || e.kind() == RdmaException.Kind.CLOSED) {
        throw e;
      }
      link.fail(e.getMessage());
      return null;
    }
  }
}
