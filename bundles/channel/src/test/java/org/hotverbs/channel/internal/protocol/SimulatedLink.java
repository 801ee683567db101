package org.hotverbs.channel.internal.protocol;

import static org.junit.jupiter.api.Assertions.assertFalse;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.hotverbs.channel.internal.protocol.SimulatedEnd.SimulatedRegion;
import org.hotverbs.channel.internal.upgrade.Upgrade;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.QueueEnd;

/** A queue pair whose packets and reads move only when a test says so. */
final class SimulatedLink implements Link, RemoteAccess, Upgrade.Candidate {
  private static final int DEPTH = 3;

  private record Window(int index, long length) implements PeerWindow {
    @Override
    public void close() {}
  }

  private record Read(SimulatedRegion into, int intoOffset, int length, Window from, long offset) {}

  SimulatedLink peer;

  /** Nothing crosses any more, though the ends may not know yet. */
  boolean cut;

  /** The client has been told the listener's end, and so can probe. */
  boolean connected;

  boolean closed;
  private final SimulatedEnd end;
  private final ByteBuffer packet = ByteBuffer.allocate(Packet.MAX_BYTES);
  private final Queue<ByteBuffer> sent = new ArrayDeque<>();
  private final Queue<Read> reads = new ArrayDeque<>();
  private final Set<Region> registering = new HashSet<>();
  private final List<Region> registered = new ArrayList<>();

  SimulatedLink(SimulatedEnd end) {
    this.end = end;
  }

  boolean works() {
    return !cut && !closed && peer != null && !peer.cut && !peer.closed;
  }

  @Override
  public void connect(QueueEnd other) {
    connected = true;
  }

  @Override
  public void close() {
    closed = true;
  }

  @Override
  public int maxPacketBytes() {
    return Packet.MAX_BYTES;
  }

  void deliverPacket() {
    if (works() && !sent.isEmpty()) {
      peer.end.packetArrived(peer, sent.remove());
      end.needsStep = true;
    }
  }

  void finishRead() {
    if (works() && !reads.isEmpty()) {
      Read read = reads.remove();
      SimulatedRegion source = (SimulatedRegion) peer.registered.get(read.from.index);
      assertFalse(source.released, "a read hit memory that was given up, which stops a queue pair");
      assertFalse(read.into.released, "a read wrote into memory that was given up");
      read.into.bytes().put(read.intoOffset, source.bytes(), (int) read.offset, read.length);
      end.protocol.reads.arrived();
      end.needsStep = true;
    }
  }

  /** Until a lost link has stopped, its reads may write anything into their memory. */
  void stop() {
    for (Read read : reads) {
      read.into.bytes().put(read.intoOffset, new byte[read.length]);
    }
  }

  @Override
  public ByteBuffer packets() {
    return packet;
  }

  @Override
  public int claimPacket(boolean urgent) {
    return sent.size() < (urgent ? DEPTH : 1) ? 0 : NO_PACKET;
  }

  @Override
  public void send(int at, int length) {
    sent.add(ByteBuffer.wrap(Arrays.copyOf(packet.array(), length)));
  }

  @Override
  public boolean register(Region region) {
    if (registering.add(region)) {
      end.slowWork.add(() -> registered.add(region));
    }
    return registered.contains(region);
  }

  @Override
  public byte[] descriptor(Region region) {
    return ByteBuffer.allocate(8)
        .putInt(registered.indexOf(region))
        .putInt(region.bytes().capacity())
        .array();
  }

  @Override
  public PeerWindow importWindow(int key, byte[] descriptor) {
    if (descriptor.length != 8) {
      throw new IllegalArgumentException("not a descriptor");
    }
    ByteBuffer fields = ByteBuffer.wrap(descriptor);
    return new Window(fields.getInt(), fields.getInt());
  }

  @Override
  public boolean read(Region into, int intoOffset, int length, PeerWindow from, long offset) {
    return reads.size() < DEPTH
        && register(into)
        && reads.add(new Read((SimulatedRegion) into, intoOffset, length, (Window) from, offset));
  }
}
