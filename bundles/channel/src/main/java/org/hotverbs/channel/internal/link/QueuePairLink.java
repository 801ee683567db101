package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.protocol.Link;
import org.hotverbs.channel.internal.protocol.Region;
import org.hotverbs.channel.internal.protocol.RemoteAccess;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/** One queue pair of a channel, on a port. Used under the domain's lock. */
public final class QueuePairLink implements Link, RemoteAccess {
  /** The channel that uses a link. */
  public interface Owner {
    void packetArrived(ByteBuffer packet, int at, int length);

    void readArrived();

    /** The link has room again, has finished something slow, or has a {@link #fault}. */
    void changed();
  }

  static final int MAX_SENDS = 16;
  static final int MAX_READS = 16;

  /** Behind this many packets, small messages wait to share one. */
  private static final int MAX_THIN_SENDS = 4;

  /** A channel stages at most this part of the memory that its process may lock. */
  private static final int STAGINGS_IN_LOCK_LIMIT = 32;

  public final int id;
  final int queuePairNumber;
  final PortContext port;
  final PortContext.Peer peer;

  private final PortQueues.Pair pair;
  private final QueuePair queuePair;
  private final ByteBuffer incoming;
  private final @Nullable ReceivePoster ownReceives;
  private final LinkedQueue.Node<QueuePairLink> asSender = new LinkedQueue.Node<>(this);
  private final LinkedQueue.Node<QueuePairLink> asReader = new LinkedQueue.Node<>(this);
  private final LinkedQueue.Node<QueuePairLink> asStalled = new LinkedQueue.Node<>(this);
  private final Set<Import> imports = new HashSet<>(2);
  private final PathProbe probe = new PathProbe();
  private @Nullable Owner owner;
  private @Nullable String fault;
  private int peerId;
  private int sends;
  private int reads;

  /** Counts what the device has finished. */
  private long completions;

  private boolean wantsRoom;
  private boolean ranOutOfRetries;
  private boolean closed;

  /** The buffer of the next packet. */
  private int claimed = NO_PACKET;

  /** The length of that packet, once it is built and until the device has taken it. */
  private int unsentLength;

  QueuePairLink(PortContext port, int id, PortQueues.Pair pair, PortContext.Peer peer) {
    this.peer = peer;
    this.port = port;
    this.id = id;
    this.pair = pair;
    queuePair = pair.queuePair();
    queuePairNumber = queuePair.number();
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
    return new QueueEnd(id, probe.nonce, address().toBytes());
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
    return sends == 0 && reads == 0 && unsentLength == 0 && !asSender.isQueued() ? -1 : completions;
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

  public void setOwner(Owner next) {
    owner = next;
  }

  public void aimAt(QueueEnd other) {
    peerId = other.link();
    probe.peerNonce = other.nonce();
  }

  /** Connects the queue pair, and then runs a task unless the link has failed or was closed. */
  public void connect(QueueAddress other, Runnable connected) {
    port.worker.submit(
        "cannot connect to the peer's queue pair",
        () -> {
          queuePair.connect(pair.spec().limit(other), pair.spec().options());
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
    probe.ask(mtu);
    sendProbes();
  }

  public PathProbe.Verdict verdict() {
    return probe.verdict();
  }

  /** Ends the link, and runs a task once the device touches none of the channel's memory. */
  public void close(Runnable stopped) {
    List<Import> open = List.copyOf(imports);
    port.worker.release(
        () -> {
          queuePair.close();
          open.forEach(Import::release);
          if (pair.ownMemory() != null) {
            pair.ownMemory().close();
          }
        },
        stopped);
    closed = true;
    owner = null;
    asSender.remove();
    asReader.remove();
    asStalled.remove();
    if (claimed != NO_PACKET) {
      port.giveSlot(claimed);
      peer.sends.held--;
      claimed = NO_PACKET;
      unsentLength = 0;
    }
    peer.sends.held -= sends;
    peer.reads.held -= reads;
    port.remove(this);
    port.feedStarved(); // It may have been woken for room that it will never use.
  }

  @Override
  public ByteBuffer packets() {
    return port.queues.packets;
  }

  @Override
  public int maxPacketBytes() {
    return Packet.MAX_BYTES;
  }

  @Override
  public int maxStagingBytes() {
    return (int)
        Long.highestOneBit(Math.min(1 << 30, port.queues.lockLimit / STAGINGS_IN_LOCK_LIMIT));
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
      if (closed || claim(true) == NO_PACKET) {
        return false;
      }
      send(claimed, probe.write(packets(), claimed));
    }
    return true;
  }

  private int claim(boolean urgent) {
    if (fault != null
        || unsentLength > 0
        || sends >= (urgent ? MAX_SENDS : MAX_THIN_SENDS)
        || (claimed == NO_PACKET && !port.sendShare.allows(peer.sends, asSender, sends > 0))) {
      wantsRoom = true;
      return NO_PACKET;
    }
    if (claimed == NO_PACKET) {
      claimed = port.takeSlot(peer);
    }
    return claimed;
  }

  @Override
  public void send(int at, int length) {
    packets().putInt(at + Packet.LINK, peerId);
    unsentLength = length;
    flush();
  }

  @Override
  public boolean register(Region region) {
    return registration(region) != null;
  }

  private @Nullable MemoryRegion registration(Region region) {
    try {
      return ((DeviceRegion) region).on(this);
    } catch (RdmaException e) {
      if (!pair.spec().optional() || e.kind() == RdmaException.Kind.CLOSED) {
        throw e;
      }
      fail(e.getMessage());
      return null;
    }
  }

  @Override
  public byte[] descriptor(Region region) {
    return ((DeviceRegion) region).descriptorOn(port);
  }

  @Override
  public PeerWindow importWindow(int key, byte[] descriptor) {
    return new Import(RegionDescriptor.fromBytes(descriptor));
  }

  @Override
  public boolean read(Region into, int intoOffset, int length, PeerWindow from, long offset) {
    if (fault != null || reads >= MAX_READS) {
      return false;
    }
    MemoryRegion local = registration(into);
    RemoteRegion remote = ((Import) from).region();
    if (local == null
        || remote == null
        || !port.readShare.allows(peer.reads, asReader, reads > 0)) {
      return false;
    }
    long request = RequestId.of(id, RequestId.READ, 0);
    if (!post(port.requests.clear().read(request, local, intoOffset, length, remote, offset))) {
      return false;
    }
    reads++;
    port.readShare.take(peer.reads);
    return true;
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
      if (port.queues.hasImmediate && packets().get(claimed + Packet.KIND) == Packet.PROBE) {
        request.immediate(0); // This makes its headers as long as those of a read's response.
      }
      if (post(unsentLength <= port.queues.inlineBytes ? request.inline() : request)) {
        claimed = NO_PACKET;
        unsentLength = 0;
        sends++;
      }
    }
    try {
      if (ownReceives != null && !ownReceives.post()) {
        port.stall(asStalled);
      }
    } catch (RdmaException e) {
      fail(e.getMessage());
    }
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
    probe.sent();
    if (wantsRoom) {
      wantsRoom = false;
      changed();
    }
  }

  void readArrived() {
    reads--;
    peer.reads.held--;
    completions++;
    if (owner != null && fault == null) {
      owner.readArrived();
    }
  }

  void received(int at, int length) {
    if (owner != null && fault == null && length >= Packet.BODY) {
      boolean isProbe = incoming.get(at + Packet.KIND) == Packet.PROBE;
      if (isProbe ? !probe.received(incoming, at, length) : !probe.isProven()) {
        fail("its other end is not the session's peer");
      } else if (isProbe) {
        changed();
      } else {
        port.hasServed = true;
        owner.packetArrived(incoming, at, length);
      }
    }
    if (ownReceives != null && !closed) {
      ownReceives.add(at);
      flush();
    }
  }

  private boolean post(SendBatch request) {
    try {
      if (queuePair.post(request) == 1) {
        return true;
      }
      port.stall(asStalled);
    } catch (RdmaException | IllegalArgumentException e) {
      fail(String.valueOf(e.getMessage()));
    }
    return false;
  }

  /**
   * A window of the peer's, imported at its first read: most that a cache offers are never read.
   */
  private final class Import implements PeerWindow {
    private final RegionDescriptor descriptor;
    private volatile @Nullable RemoteRegion imported;
    private @Nullable RdmaException refusal;

    Import(RegionDescriptor descriptor) {
      this.descriptor = descriptor;
    }

    @Override
    public long length() {
      return descriptor.length();
    }

    @Override
    public void close() {
      if (imports.remove(this)) {
        port.worker.release(this::release, () -> {});
      }
    }

    @Nullable RemoteRegion region() {
      RemoteRegion known = imported;
      if (refusal != null) {
        throw refusal;
      } else if (known == null && imports.add(this)) {
        port.worker.submit(
            "cannot read the peer's window",
            () -> imported = port.queues.context.importRegion(descriptor),
            region -> changed(),
            failure -> {
              refusal = port.noteIfLost(failure) ? null : failure;
              changed();
            });
      }
      return known;
    }

    private void release() {
      RemoteRegion region = imported;
      if (region != null) {
        region.close();
      }
    }
  }
}
