package org.hotverbs.channel.internal.device;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.protocol.Link;
import org.hotverbs.channel.internal.protocol.Region;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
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
public final class DeviceLink implements Link {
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

  public final int id;
  final int queuePairNumber;
  final PortContext port;

  private final PortQueues.Pair pair;
  private final QueuePair queuePair;
  private final ByteBuffer incoming;
  private final @Nullable ReceivePoster ownReceives;
  private final LinkedQueue.Node<DeviceLink> asSender = new LinkedQueue.Node<>(this);
  private final LinkedQueue.Node<DeviceLink> asReader = new LinkedQueue.Node<>(this);
  private final LinkedQueue.Node<DeviceLink> asStalled = new LinkedQueue.Node<>(this);
  private final Set<Import> imports = new HashSet<>(2);
  private final PathProbe probe = new PathProbe();
  private @Nullable Owner owner;
  private @Nullable String fault;
  private int peerId;
  private int sends;
  private int reads;
  private boolean wantsRoom;
  private boolean ranOutOfRetries;
  private boolean closed;

  /** The buffer of the next packet. */
  private int claimed = NO_PACKET;

  /** The length of that packet, once it is built and until the device has taken it. */
  private int unsentLength;

  DeviceLink(PortContext port, int id, PortQueues.Pair pair) {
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

  public void adopt(Owner channel, int peerLink) {
    owner = channel;
    peerId = peerLink;
  }

  /** Connects the queue pair, and then runs a task unless the link has failed or was closed. */
  public void connect(QueueAddress peer, Runnable connected) {
    port.worker.submit(
        "cannot connect to the peer's queue pair",
        () -> {
          queuePair.connect(pair.spec().limit(peer), pair.spec().options());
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
      port.sendSlots.give(claimed);
    }
    port.remove(this);
    port.feedStarved(); // It may have been woken for room that it will never use.
  }

  @Override
  public ByteBuffer packets() {
    return port.queues.packets;
  }

  @Override
  public int claimPacket(boolean urgent) {
    if (!sendProbes() || probe.isUnderWay()) {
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
    // The last buffers go one to a link, so that a few stuck peers cannot hold them all.
    if (fault != null
        || unsentLength > 0
        || sends >= (urgent ? MAX_SENDS : MAX_THIN_SENDS)
        || (sends > 0 && port.sendSlots.available() < PortQueues.SEND_SLOTS / 2)) {
      wantsRoom = true;
      return NO_PACKET;
    }
    if (claimed == NO_PACKET) {
      claimed = port.sendSlots.take();
    }
    if (claimed == NO_PACKET) {
      port.starvedSenders.add(asSender);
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
    return ((DeviceRegion) region).on(this) != null;
  }

  @Override
  public byte[] descriptor(Region region) {
    return ((DeviceRegion) region).descriptorOn(port);
  }

  @Override
  public PeerWindow importWindow(byte[] descriptor) {
    return new Import(RegionDescriptor.fromBytes(descriptor));
  }

  @Override
  public boolean read(Region into, int intoOffset, int length, PeerWindow from, long offset) {
    if (fault != null || reads >= MAX_READS) {
      return false;
    }
    MemoryRegion local = ((DeviceRegion) into).on(this);
    RemoteRegion remote = ((Import) from).region();
    if (local == null || remote == null) {
      return false;
    } else if (port.reads >= (reads > 0 ? PortQueues.MAX_READS / 2 : PortQueues.MAX_READS)) {
      if (reads == 0) {
        port.starvedReaders.add(asReader);
      }
      return false;
    }
    long request = RequestId.of(id, RequestId.READ, 0);
    if (!post(port.requests.clear().read(request, local, intoOffset, length, remote, offset))) {
      return false;
    }
    reads++;
    port.reads++;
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
    probe.sent();
    if (wantsRoom) {
      wantsRoom = false;
      changed();
    }
  }

  void readArrived() {
    reads--;
    if (owner != null && fault == null) {
      owner.readArrived();
    }
  }

  void received(int at, int length) {
    if (owner != null && fault == null && length >= Packet.BODY) {
      if (incoming.get(at + Packet.KIND) == Packet.PROBE) {
        probe.received(incoming.get(at + Packet.FLAGS), length);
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
