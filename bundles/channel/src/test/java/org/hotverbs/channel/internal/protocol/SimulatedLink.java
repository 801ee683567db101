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

/** A queue pair whose packets and answers move only when a test says so. */
final class SimulatedLink implements Link, BulkQueue, Upgrade.Candidate {
  private static final int DEPTH = 3;

  private record Range(SimulatedRegion region, int offset, int length) {}

  SimulatedLink peer;

  /** Nothing crosses any more, though the ends may not know yet. */
  boolean cut;

  /** The client has been told the listener's end, and so can probe. */
  boolean connected;

  boolean closed;
  private final SimulatedEnd end;
  private final ByteBuffer packet = ByteBuffer.allocate(Packet.MAX_BYTES);
  private final Queue<ByteBuffer> sent = new ArrayDeque<>();
  private final Queue<Range> receives = new ArrayDeque<>();
  private final Queue<Range> answers = new ArrayDeque<>();

  /** Answers that have arrived, of which their sender has yet to hear. */
  private int landed;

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

  void deliverAnswer() {
    if (works() && !answers.isEmpty()) {
      Range from = answers.remove();
      Range into = peer.receives.remove();
      if (from.region != null) {
        assertFalse(from.region.released, "a device read memory that was given up");
        assertFalse(into.region.released, "a device wrote into memory that was given up");
        into.region.bytes().put(into.offset, from.region.bytes(), from.offset, from.length);
      }
      landed++;
      peer.end.protocol.answerArrived(from.length);
    }
  }

  void completeAnswer() {
    if (landed > 0 && !closed) {
      landed--;
      end.protocol.answerLeft();
    }
  }

  /** Until a lost link has stopped, its receives may write anything into their memory. */
  void stop() {
    for (Range into : receives) {
      into.region.bytes().put(into.offset, new byte[into.length]);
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
  public int maxBytes() {
    return 100_000;
  }

  @Override
  public int maxStagingBytes() {
    return Integer.MAX_VALUE;
  }

  @Override
  public boolean canReceive(Region into) {
    return receives.size() < DEPTH && register(into);
  }

  @Override
  public boolean receive(Region into, int offset, int length) {
    return receives.add(new Range((SimulatedRegion) into, offset, length));
  }

  @Override
  public boolean send(Region from, int offset, int length) {
    return answers.size() + landed < DEPTH
        && (from == null || register(from))
        && answers.add(new Range((SimulatedRegion) from, offset, length));
  }
}
