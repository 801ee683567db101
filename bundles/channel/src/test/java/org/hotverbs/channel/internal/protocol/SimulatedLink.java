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
import org.hotverbs.channel.internal.wire.Packet;

/** A queue pair whose packets and reads move only when a test says so. */
final class SimulatedLink implements Link {
  private static final int DEPTH = 3;

  private record Window(int index, long length) implements PeerWindow {
    @Override
    public void close() {}
  }

  private record Read(SimulatedRegion into, int intoOffset, int length, Window from, long offset) {}

  SimulatedLink peer;

  /** Nothing crosses any more, though the ends may not know yet. */
  boolean cut;

  private final SimulatedEnd end;
  private final ByteBuffer packet = ByteBuffer.allocate(Packet.MAX_BYTES);
  private final Queue<ByteBuffer> sent = new ArrayDeque<>();
  private final Queue<Read> reads = new ArrayDeque<>();
  private final Set<Region> registering = new HashSet<>();
  private final List<Region> registered = new ArrayList<>();

  SimulatedLink(SimulatedEnd end) {
    this.end = end;
  }

  void deliverPacket() {
    if (!cut && !sent.isEmpty()) {
      ByteBuffer next = sent.remove();
      peer.end.protocol.receive(next, 0, next.capacity());
      end.needsStep = true;
    }
  }

  void finishRead() {
    if (!cut && !reads.isEmpty()) {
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
  public PeerWindow importWindow(byte[] descriptor) {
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
