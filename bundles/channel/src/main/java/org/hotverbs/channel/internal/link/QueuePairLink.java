package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.protocol.BulkQueue;
import org.hotverbs.channel.internal.protocol.Link;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/**
 * A channel's link on a port. It has a queue pair for its packets, and either seals those or has a
 * second one for the bytes of windows and large messages. Used under the domain's lock.
 */
public final class QueuePairLink implements Link {
  /** The channel that uses a link. */
  public interface Events {
    void packetArrived(ByteBuffer packet, int at, int length);

    default void answerArrived(int length) {}

    default void answerLeft() {}

    /** The link has room again, has finished something slow, or has a {@link #fault}. */
    void changed();
  }

  static final int MAX_SENDS = 16;

  /**
   * A sealed link carries bulk too, and its peer must have work while this end copies a message.
   */
  static final int MAX_SEALED_SENDS = 64;

  /** Behind this many packets, small messages wait to share one. */
  private static final int MAX_THIN_SENDS = 4;

  public final int id;
  final int queuePairNumber;
  final PortContext port;
  final PortContext.Peer peer;

  private final PortQueues.Pair pair;
  private final QueuePair queuePair;
  private final ByteBuffer incoming;
  private final @Nullable ReceivePoster ownReceives;
  private final LinkedQueue.Node<QueuePairLink> asSender = new LinkedQueue.Node<>(this);

  private final LinkedQueue.Node<QueuePairLink> asStalled = new LinkedQueue.Node<>(this);
  private final @Nullable BulkQueuePair bulk;
  private final @Nullable SealedPackets keys;
  private final PathProbe probe = new PathProbe();
  private @Nullable Events owner;
  private @Nullable String fault;
  private int peerId;
  private int sends;

  /** Counts what the device has finished. */
  private long completions;

  private boolean wantsRoom;
  private boolean ranOutOfRetries;
  private boolean closed;

  /** The buffer of the next packet. */
  private int claimed = NO_PACKET;

  /** The length of that packet, once it is built and until the device has taken it. */
  private int unsentLength;

  private boolean unsentIsProbe;

  QueuePairLink(PortContext port, int id, PortQueues.Pair pair, PortContext.Peer peer) {
    this.peer = peer;
    this.port = port;
    this.id = id;
    this.pair = pair;
    queuePair = pair.queuePair();
    queuePairNumber = queuePair.number();
    keys = pair.keys();
    bulk =
        pair.bulk() == null
            ? null
            : new BulkQueuePair(this, port, pair.bulk(), pair.spec().optional());
    MemoryRegion own = pair.ownMemory();
    incoming = own == null ? port.queues.packets : own.buffer().duplicate();
    ownReceives =
        own == null ? null : new ReceivePoster(queuePair, own, id, 0, PortQueues.OWN_RECEIVES);
  }

  public QueueAddress address() {
    return pair.address();
  }

  /** Returns what the peer needs to know of this end. */
  public QueueEnd end() {
    return new QueueEnd(
        id,
        probe.nonce,
        address().toBytes(),
        pair.bulkAddress(),
        port.queues.maxBulkBytes,
        keys == null ? new byte[0] : keys.ownKey);
  }

  /** Returns the second queue pair, unless the link is sealed. */
  public @Nullable BulkQueue bulk() {
    return bulk;
  }

  public String device() {
    return port.address.device();
  }

  public boolean isSoftware() {
    return port.address.isSoftware();
  }

  /** Names what carries the packets. It may ask the driver, so call it without the lock. */
  public @Nullable String wire() {
    return isSoftware()
        ? queuePair.wire().orElse(null)
        : port.address.fabric().name().toLowerCase(Locale.ROOT);
  }

  /** Asks for the {@link #wire} on the device's worker. */
  public void askWire(Consumer<String> answer) {
    port.worker.submit(
        "cannot ask " + device(),
        () -> String.valueOf(wire()),
        answer,
        failure -> fail(failure.getMessage()));
  }

  /**
   * Returns a number that changes whenever the device finishes something, or -1 if it has nothing
   * to do.
   */
  public long progress() {
    return sends == 0
            && (bulk == null || bulk.isIdle())
            && unsentLength == 0
            && !asSender.isQueued()
        ? -1
        : completions;
  }

  /** As {@link #progress}, for all links of this port to the same process. */
  public long progressWithPeer() {
    return peer.completions;
  }

  public CompletionPoller poller() {
    return port.poller;
  }

  /** Returns why the link is of no use any more, or null while it works. */
  public @Nullable String fault() {
    return fault == null ? null : device() + ": " + fault;
  }

  /** Returns whether its fault is that the peer's device did not answer. */
  public boolean ranOutOfRetries() {
    return ranOutOfRetries;
  }

  public void setOwner(Events next) {
    owner = next;
  }

  public void aimAt(QueueEnd other) {
    peerId = other.link();
    probe.peerNonce = other.nonce();
    if (bulk != null) {
      bulk.limitTo(other.maxBulkBytes());
    } else if (keys != null) {
      keys.sealWith(other.key());
    }
  }

  /** Connects the queue pairs, and then runs a task unless the link has failed or was closed. */
  public void connect(LinkAddress other, Runnable connected) {
    port.worker.submit(
        "cannot connect to the peer's queue pair",
        () -> {
          pair.connect(other);
          return this;
        },
        self -> {
          if (!closed && fault == null) {
            connected.run();
          }
        },
        failure -> fail(failure.getMessage()));
  }

  /** Sends probes for an MTU, ahead of all else. */
  public void probe(int mtu) {
    // A longer one would leave as a batch of two, and bridges let those pass whatever their length.
    probe.ask(keys == null ? mtu : mtu - Seal.TAG_BYTES);
    sendProbes();
  }

  public PathProbe.Verdict verdict() {
    return probe.verdict();
  }

  /** Ends the link, and runs a task once the device touches none of the channel's memory. */
  public void close(Runnable stopped) {
    port.worker.release(pair::close, stopped);
    closed = true;
    owner = null;
    asSender.remove();

    asStalled.remove();
    if (claimed != NO_PACKET) {
      port.giveSlot(claimed);
      peer.sends.held--;
      claimed = NO_PACKET;
      unsentLength = 0;
    }
    peer.sends.held -= sends;
    if (bulk != null) {
      bulk.leave();
    }
    port.remove(this);
    port.feedStarved(); // It may have been woken for room that it will never use.
  }

  @Override
  public ByteBuffer packets() {
    return keys == null ? port.queues.packets : port.plain().outgoing;
  }

  @Override
  public int maxPacketBytes() {
    return Packet.MAX_BYTES - Seal.TAG_BYTES;
  }

  @Override
  public int claimPacket(boolean urgent) {
    if (!sendProbes()) {
      wantsRoom = true;
      return NO_PACKET;
    }
    return claim(urgent);
  }

  /** Returns whether none is left. */
  private boolean sendProbes() {
    while (probe.owesPacket()) {
      int at = closed ? NO_PACKET : claim(true);
      if (at == NO_PACKET) {
        return false;
      }
      send(at, probe.write(packets(), at));
    }
    return true;
  }

  private int claim(boolean urgent) {
    if (fault != null
        || unsentLength > 0
        || sends >= (!urgent ? MAX_THIN_SENDS : keys == null ? MAX_SENDS : MAX_SEALED_SENDS)
        || (claimed == NO_PACKET && !port.sendShare.allows(peer.sends, asSender, sends > 0))) {
      wantsRoom = true;
      return NO_PACKET;
    }
    if (claimed == NO_PACKET) {
      claimed = port.takeSlot(peer);
    }
    return keys == null ? claimed : 0;
  }

  @Override
  public void send(int at, int length) {
    ByteBuffer slots = port.queues.packets.putInt(claimed + Packet.LINK, peerId);
    unsentIsProbe = packets().get(at + Packet.KIND) == Packet.PROBE;
    unsentLength = keys == null ? length : keys.seal(port.plain(), length, slots, claimed);
    flush();
  }

  /** Posts what the device has not taken yet. */
  void flush() {
    if (unsentLength > 0) {
      SendBatch request =
          port.requests
              .clear()
              .send(
                  RequestId.of(id, RequestId.SEND, claimed),
                  port.queues.memory,
                  claimed,
                  unsentLength);
      if (port.queues.hasImmediate && unsentIsProbe) {
        request.immediate(0); // This makes its headers longer than those of any later send.
      }
      if (post(queuePair, unsentLength <= port.queues.inlineBytes ? request.inline() : request)) {
        claimed = NO_PACKET;
        unsentLength = 0;
        sends++;
      }
    }
    try {
      if (ownReceives != null && !ownReceives.post()) {
        stall();
      }
    } catch (RdmaException e) {
      fail(e.getMessage());
    }
  }

  boolean works() {
    return fault == null;
  }

  /** Has the link try again soon, as its device takes no posts now. */
  void stall() {
    port.stall(asStalled);
  }

  void changed() {
    if (fault == null) {
      sendProbes();
    }
    if (owner != null) {
      owner.changed();
    }
  }

  /**
   * Notes a fault, for which the channel gives the link up at its next step. It allocates nothing.
   */
  void fail(String reason) {
    if (fault == null) {
      fault = reason;
    }
    changed();
  }

  void requestFailed(Status status, String explanation) {
    ranOutOfRetries |= status == Status.RETRIES_EXCEEDED;
    fail(explanation);
  }

  void sent() {
    sends--;
    peer.sends.held--;
    completions++;
    peer.completions++;
    probe.sent();
    if (wantsRoom) {
      wantsRoom = false;
      changed();
    }
  }

  void answerArrived(int length) {
    Objects.requireNonNull(bulk).received();
    completions++;
    peer.completions++;
    if (owner != null && fault == null) {
      owner.answerArrived(length);
    }
  }

  void answerLeft() {
    Objects.requireNonNull(bulk).sent();
    completions++;
    peer.completions++;
    if (owner != null && fault == null) {
      owner.answerLeft();
    }
  }

  void received(int at, int length) {
    if (owner != null && fault == null && length >= Packet.BODY) {
      if (keys == null) {
        take(owner, incoming, at, length);
      } else {
        takeSealed(owner, keys.open(port.plain(), incoming, at, length));
      }
    }
    if (ownReceives != null && !closed) {
      ownReceives.add(at);
      flush();
    }
  }

  private void takeSealed(Events told, int length) {
    if (length >= Packet.BODY) {
      take(told, port.plain().incoming, 0, length);
    } else {
      Rejections.count();
      fail("a packet was changed, repeated or forged on the way");
    }
  }

  private void take(Events told, ByteBuffer packet, int at, int length) {
    boolean isProbe = packet.get(at + Packet.KIND) == Packet.PROBE;
    if (isProbe ? !probe.received(packet, at, length) : !probe.isProven()) {
      fail("its other end is not the session's peer");
    } else if (isProbe) {
      changed();
    } else {
      port.hasServed = true;
      told.packetArrived(packet, at, length);
    }
  }

  boolean post(QueuePair on, SendBatch request) {
    try {
      if (on.post(request) == 1) {
        return true;
      }
      stall();
    } catch (RdmaException | IllegalArgumentException e) {
      fail(String.valueOf(e.getMessage()));
    }
    return false;
  }
}
