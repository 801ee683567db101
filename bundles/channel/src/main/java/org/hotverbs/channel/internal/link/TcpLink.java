package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.protocol.InBandAccess;
import org.hotverbs.channel.internal.protocol.StreamLink;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Packet;
import org.jspecify.annotations.Nullable;

/**
 * A session as the link of its own channel. Packets are gathered until the channel's step ends, and
 * a large message goes to the kernel from where it lies. Used under the domain's lock.
 */
public final class TcpLink implements StreamLink {
  /** The channel's name for it, in place of a device's and a wire's. */
  public static final String NAME = "tcp";

  /** The session that the socket belongs to. */
  public interface Events {
    /**
     * Returns who takes what the peer sends now, or null if that was meant for a link that is gone.
     */
    @Nullable InBandAccess current();

    void packetArrived(ByteBuffer packet, int at, int length);

    /** Something has come from the peer. */
    void heard();

    /** The link has room again. */
    void changed();
  }

  private final Sockets sockets;
  private final FrameSocket socket;
  private final Events owner;

  /** Who was told of the piece that is coming in. */
  private @Nullable InBandAccess receiver;

  private long traffic;

  public TcpLink(Sockets sockets, FrameSocket socket, Events owner) {
    this.sockets = sockets;
    this.socket = socket;
    this.owner = owner;
    socket.carry(this);
  }

  public void setInUse(boolean inUse) {
    socket.setPolled(inUse);
  }

  /**
   * Returns a count of what has crossed in both directions: a packet is 1, and so is each 8 KiB.
   */
  public long traffic() {
    return traffic;
  }

  @Override
  public ByteBuffer packets() {
    return sockets.out;
  }

  @Override
  public int maxPacketBytes() {
    return Frames.MAX_PACKET_BYTES;
  }

  @Override
  public int claimPacket(boolean urgent) {
    int at = socket.buffer(Frames.HEADER_BYTES + Frames.MAX_PACKET_BYTES).position();
    return hasRoom() ? at + Frames.HEADER_BYTES : NO_PACKET;
  }

  @Override
  public void send(int at, int length) {
    packets()
        .putShort(at - Frames.HEADER_BYTES, (short) (length + 1))
        .put(at - 1, Frames.PACKET)
        .putInt(at + Packet.LINK, 0)
        .position(at + length);
    count(length);
  }

  @Override
  public boolean hasRoom() {
    return !socket.isFull();
  }

  @Override
  public void sendBytes(long position, ByteBuffer bytes) {
    socket
        .buffer(Frames.BYTES_FRAME_BYTES)
        .putShort((short) (Frames.BYTES_FRAME_BYTES - Frames.LENGTH_BYTES))
        .put(Frames.BYTES)
        .putLong(position)
        .putInt(bytes.remaining());
    count(bytes.remaining());
    socket.write(bytes.hasRemaining() ? bytes : null);
  }

  void heard() {
    owner.heard();
  }

  void hasRoomAgain() {
    owner.changed();
  }

  void packetArrived(ByteBuffer packet, int at, int length) {
    if (owner.current() != null) {
      count(length);
      owner.packetArrived(packet, at, length);
    }
  }

  void beginPiece(long position, int length) {
    receiver = owner.current();
    if (receiver != null) {
      count(length);
      receiver.beginPiece(position, length);
    }
  }

  @Nullable ByteBuffer place(int most) {
    return receiver != null && receiver == owner.current() ? receiver.place(most) : null;
  }

  void took(int bytes, boolean placed) {
    if (receiver != null && receiver == owner.current()) {
      receiver.took(bytes, placed);
    }
  }

  private void count(int bytes) {
    traffic += 1 + bytes / Channel.MAX_EAGER_BYTES;
  }
}
