package org.hotverbs.driver.soft.packet;

import java.nio.ByteBuffer;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.ffi.Raw;

/** A reusable view of a packet that came by UDP, and so ends with a CRC. */
public final class Datagram {
  public final Packet packet = new Packet();

  private final long address;
  private final InvariantCrc crc;
  private int start;
  private int bytes;

  /** Makes a view of packets in a direct, big-endian buffer. */
  public Datagram(ByteBuffer buffer) {
    address = Raw.addressOf(buffer);
    crc = new InvariantCrc(buffer);
  }

  /** As {@link Packet#parse}. */
  public boolean parse(int offset, int length) {
    start = offset;
    bytes = length;
    return length <= Packet.MAX_BYTES && packet.parse(address + offset, length - Packet.ICRC_BYTES);
  }

  /** Checks the invariant CRC, given the packet's place in the batch that it came in. */
  public boolean isIntact(Endpoint from, Endpoint to, int position) {
    return crc.verify(start, bytes, from, to, position);
  }
}
