package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import org.hotverbs.channel.internal.wire.Outlet;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.jspecify.annotations.Nullable;

/**
 * An open outlet: a context whose completion queue, send buffers and, where the device can share
 * them, receive buffers serve many links. Used under the domain's lock.
 */
final class Rail {
  /** In a request's id, stands for a read in place of a buffer's offset. */
  static final int READ = -1;

  private static final int SEND_SLOTS = 128;
  private static final int RECEIVE_SLOTS = 128;
  static final int MEMORY_BYTES = (SEND_SLOTS + RECEIVE_SLOTS) * Packet.MAX_BYTES;

  private static final int MAX_LINKS = 1024;
  private static final int SEND_DEPTH = Link.MAX_SENDS + Link.MAX_READS;
  private static final int INDEX_BITS = 10;

  /** Marks a receive in a request's id. Buffers' offsets are multiples of four. */
  private static final int RECEIVE = 2;

  final Outlet outlet;
  final RdmaContext context;
  final MemoryRegion memory;
  final ByteBuffer packets;
  final Slots sendSlots = new Slots(SEND_SLOTS);
  final SendBatch requests = new SendBatch();
  final CompletionQueue completions;
  final Pump pump;

  private final Hub hub;
  private final @Nullable SharedReceiveQueue shared;
  private final ReceiveBatch receives = new ReceiveBatch();
  private final @Nullable Link[] links;
  private final ArrayDeque<Link> starved = new ArrayDeque<>();
  private int linkCount;
  private int lastSerial;
  private volatile boolean closed;

  Rail(Hub hub, Outlet outlet, RdmaContext context, ByteBuffer bytes) {
    this.hub = hub;
    this.outlet = outlet;
    this.context = context;
    packets = bytes;
    memory = context.register(bytes);
    Capabilities can = context.device().capabilities();
    boolean shares = can.has(Feature.SHARED_RECEIVE);
    int fixed = shares ? RECEIVE_SLOTS : 0;
    int each = SEND_DEPTH + (shares ? 0 : Link.OWN_RECEIVES);
    links = new Link[Math.max(1, Math.min(MAX_LINKS, (can.maxCompletions() - fixed) / each))];
    completions = context.createCompletionQueue(fixed + links.length * each);
    shared = shares ? context.createSharedReceiveQueue(completions, RECEIVE_SLOTS, 1) : null;
    if (shared != null) {
      for (int slot = SEND_SLOTS; slot < SEND_SLOTS + RECEIVE_SLOTS; slot++) {
        expect(0, memory, slot * Packet.MAX_BYTES);
      }
      shared.post(receives);
    }
    pump = new Pump(hub, this);
  }

  static long requestId(int link, int what) {
    return (long) link << 32 | Integer.toUnsignedLong(what);
  }

  boolean isClosed() {
    return closed;
  }

  boolean hasRoom() {
    return linkCount < links.length;
  }

  Link add(ControlSocket socket) {
    int index = 0;
    while (links[index] != null) {
      index++;
    }
    // The serial tells this link's packets and completions from those of an earlier one.
    int id = ++lastSerial << INDEX_BITS | index;
    QueuePairOptions.Builder options = QueuePairOptions.builder(completions).sendDepth(SEND_DEPTH);
    QueuePair queuePair =
        context.createQueuePair(
            (shared == null
                    ? options.receiveDepth(Link.OWN_RECEIVES)
                    : options.sharedReceiveQueue(shared))
                .build());
    MemoryRegion own = null;
    try {
      if (shared == null) {
        own = context.allocate(Link.OWN_RECEIVES * Packet.MAX_BYTES);
        receives.clear();
        for (int slot = 0; slot < Link.OWN_RECEIVES; slot++) {
          expect(id, own, slot * Packet.MAX_BYTES);
        }
        queuePair.post(receives);
      }
    } catch (RuntimeException e) {
      queuePair.close();
      throw e;
    }
    Link link = new Link(this, id, queuePair, own, socket);
    links[index] = link;
    linkCount++;
    return link;
  }

  void remove(Link link) {
    if (find(link.id) == link) {
      links[link.id & (MAX_LINKS - 1)] = null;
      linkCount--;
      link.queuePair.close();
      if (link.ownMemory != null) {
        link.ownMemory.close();
      }
    }
  }

  int claimPacket(Link link) {
    // The last buffers go one to a link, so that a few stuck peers cannot hold them all.
    if (link.sends > 0 && sendSlots.available() < SEND_SLOTS / 2) {
      return Slots.NONE;
    }
    int slot = sendSlots.take();
    if (slot == Slots.NONE && !link.starved) {
      link.starved = true;
      starved.add(link);
    }
    return slot;
  }

  void process(Completions batch) {
    receives.clear();
    for (int i = 0; i < batch.size() && !closed; i++) {
      Link link = find((int) (batch.id(i) >>> 32));
      int what = (int) batch.id(i);
      if (what == READ) {
        read(link, batch, i);
      } else if ((what & RECEIVE) == 0) {
        sendSlots.give(what);
        sent(link, batch, i);
      } else if (shared != null) {
        deliver(packets, what - RECEIVE, batch, i);
        expect(0, memory, what - RECEIVE);
      } else if (link != null) {
        receivedOwn(link, what - RECEIVE, batch, i);
      }
    }
    if (shared != null && receives.size() > 0 && !closed) {
      shared.post(receives);
    }
    feedStarved();
  }

  /** Wakes links that found no buffer, in their order and no more than can have one. */
  void feedStarved() {
    for (int free = sendSlots.available(); free > 0 && !starved.isEmpty(); ) {
      Link link = starved.remove();
      link.starved = false;
      if (link.connection != null) {
        link.connection.changed();
        free--;
      }
    }
  }

  private void read(@Nullable Link link, Completions batch, int i) {
    Connection connection = survivor(link, batch, i);
    if (link != null && connection != null) {
      link.reads--;
      connection.exchange.pulls.arrived();
    }
  }

  private void sent(@Nullable Link link, Completions batch, int i) {
    if (link != null && survivor(link, batch, i) != null) {
      link.sends--;
    }
  }

  private void receivedOwn(Link link, int at, Completions batch, int i) {
    deliver(link.incoming, at, batch, i);
    if (batch.succeeded(i) && find(link.id) == link) {
      try {
        receives.clear();
        expect(link.id, Objects.requireNonNull(link.ownMemory), at);
        link.queuePair.post(receives);
      } catch (RdmaException e) {
        drop(link, e.getMessage());
      }
    } else {
      survivor(link, batch, i);
    }
  }

  private void deliver(ByteBuffer buffer, int at, Completions batch, int i) {
    if (batch.succeeded(i) && batch.length(i) >= Packet.BODY) {
      Link link = find(buffer.getInt(at + Packet.LINK));
      if (link != null
          && link.connection != null
          && link.queuePair.number() == batch.queuePair(i)) {
        link.connection.receive(link, buffer, at, batch.length(i));
      }
    }
  }

  /** Returns the channel of a request that succeeded, and drops the link of one that failed. */
  private @Nullable Connection survivor(@Nullable Link link, Completions batch, int i) {
    if (link == null || link.connection == null) {
      return null;
    }
    if (batch.succeeded(i)) {
      link.connection.changed();
    } else {
      drop(link, batch.explanation(i));
    }
    return link.connection;
  }

  private void expect(int link, MemoryRegion in, int at) {
    receives.receive(requestId(link, at + RECEIVE), in, at, Packet.MAX_BYTES);
  }

  private @Nullable Link find(int id) {
    int index = id & (MAX_LINKS - 1);
    Link link = index < links.length ? links[index] : null;
    return link != null && link.id == id ? link : null;
  }

  private void drop(Link link, String reason) {
    if (link.connection != null) {
      link.connection.loseLink(outlet.device() + ": " + reason);
    }
  }

  void close(String reason) {
    if (closed) {
      return;
    }
    closed = true;
    for (Link link : links) {
      if (link != null) {
        drop(link, reason);
      }
    }
    context.close();
    hub.rails.forget(this);
    pump.takeOver();
  }
}
