package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;

/**
 * One direction of a TCP connection, whose frames, packets and bytes move only when a test says so.
 */
final class SimulatedSession implements StreamLink {
  private static final int DEPTH = 4;

  private record Piece(long position, ByteBuffer bytes) {}

  SimulatedEnd receiver;

  private final ByteBuffer packet = ByteBuffer.allocate(Frames.MAX_PACKET_BYTES);
  private final Queue<Object> sent = new ArrayDeque<>();
  private final SimulatedEnd sender;
  private ByteBuffer arriving;
  private InBandAccess told;

  SimulatedSession(SimulatedEnd sender) {
    this.sender = sender;
  }

  void tell(Frame frame) {
    sent.add(frame);
  }

  /** Delivers the next frame or packet, or at most so many bytes of a piece. */
  void deliver(int most) {
    if (arriving != null && arriving.hasRemaining()) {
      deliverBytes(Math.min(most, arriving.remaining()));
      return;
    }
    Object next = sent.poll();
    sender.needsStep |= next != null && sent.size() == DEPTH - 1;
    if (next instanceof Frame frame) {
      receiver.upgrade.received(frame);
    } else if (next instanceof Piece piece) {
      arriving = piece.bytes;
      told = receiver.tcpReceiver();
      if (told != null) {
        told.beginPiece(piece.position, arriving.remaining());
      }
    } else if (next instanceof ByteBuffer whole && receiver.tcpReceiver() != null) {
      receiver.protocol.receive(whole, 0, whole.capacity());
    }
  }

  private void deliverBytes(int most) {
    int length = most;
    if (told != null && told == receiver.tcpReceiver()) {
      ByteBuffer place = told.place(most);
      if (place != null) {
        length = place.remaining();
        place.put(arriving.slice(arriving.position(), length));
      }
      told.took(length, place != null);
    }
    arriving.position(arriving.position() + length);
  }

  @Override
  public ByteBuffer packets() {
    return packet;
  }

  @Override
  public int maxPacketBytes() {
    return packet.capacity();
  }

  @Override
  public int claimPacket(boolean urgent) {
    return hasRoom() ? 0 : NO_PACKET;
  }

  @Override
  public void send(int at, int length) {
    sent.add(ByteBuffer.wrap(Arrays.copyOf(packet.array(), length)));
  }

  @Override
  public boolean hasRoom() {
    return sent.size() < DEPTH;
  }

  @Override
  public void sendBytes(long position, ByteBuffer bytes) {
    sent.add(new Piece(position, ByteBuffer.allocate(bytes.remaining()).put(bytes).flip()));
  }
}
