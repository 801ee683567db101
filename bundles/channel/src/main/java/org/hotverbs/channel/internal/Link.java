package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RemoteRegion;
import org.jspecify.annotations.Nullable;

/** One queue pair of a channel, and the TCP connection that set it up. They end together. */
final class Link {
  static final int MAX_SENDS = 16;
  static final int MAX_READS = 16;

  /** Receives of its own, on a device that cannot share them. */
  static final int OWN_RECEIVES = 8;

  /** Behind this many packets, small messages wait to share one. */
  private static final int MAX_THIN_SENDS = 4;

  final Rail rail;
  final int id;
  final QueuePair queuePair;
  final @Nullable MemoryRegion ownMemory;
  final ByteBuffer incoming;
  final ControlSocket socket;

  @Nullable Connection connection;
  int peerId;

  /** The peer's queue pair is connected, so packets may go. */
  boolean peerReady;

  /** A packet has come, and told where the peer's stream stands. */
  boolean heard;

  boolean knowsWindows;
  boolean starved;
  int sends;
  int reads;

  Link(
      Rail rail,
      int id,
      QueuePair queuePair,
      @Nullable MemoryRegion ownMemory,
      ControlSocket socket) {
    this.rail = rail;
    this.id = id;
    this.queuePair = queuePair;
    this.ownMemory = ownMemory;
    this.incoming = ownMemory == null ? rail.packets : ownMemory.buffer().duplicate();
    this.socket = socket;
  }

  /**
   * Returns the offset of a free packet buffer, or {@link Slots#NONE}; the channel is then looked
   * at again later.
   */
  int claimPacket(boolean worthItsOwn) {
    if (sends >= (worthItsOwn ? MAX_SENDS : MAX_THIN_SENDS)) {
      return Slots.NONE;
    }
    return rail.claimPacket(this);
  }

  void send(int at, int length) {
    rail.packets.putInt(at + Packet.LINK, peerId);
    boolean accepted = false;
    try {
      accepted =
          queuePair.post(
                  rail.requests.clear().send(Rail.requestId(id, at), rail.memory, at, length))
              == 1;
    } finally {
      if (!accepted) {
        rail.sendSlots.give(at);
      }
    }
    if (!accepted) {
      throw new RdmaException(
          RdmaException.Kind.QUEUE_FAILED, "the device refused a send that it has room for");
    }
    sends++;
  }

  boolean mayRead() {
    return reads < MAX_READS && connection != null;
  }

  boolean isReading() {
    return reads > 0;
  }

  boolean read(MemoryRegion into, int intoOffset, int length, RemoteRegion from, long offset) {
    int accepted =
        queuePair.post(
            rail.requests
                .clear()
                .read(Rail.requestId(id, Rail.READ), into, intoOffset, length, from, offset));
    reads += accepted;
    return accepted == 1;
  }

  boolean isDown() {
    return queuePair.state() != QueuePair.State.CONNECTED;
  }

  /** Stops the queue pair, so that the device touches none of the channel's memory any more. */
  void close() {
    connection = null;
    rail.remove(this);
  }
}
