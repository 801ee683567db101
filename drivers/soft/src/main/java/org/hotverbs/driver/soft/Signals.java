package org.hotverbs.driver.soft;

import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/**
 * The one-byte datagrams that go with shared rings. They reach a peer at the socket on which it
 * sleeps anyway. A lost wake-up found that socket full, and so its reader awake. The {@link
 * PeerWatch} makes up for a lost review.
 */
final class Signals {
  static final int BYTES = 1;

  /** A ring has a packet. */
  static final int WAKE = 'w';

  /** A ring has been offered. */
  static final int REVIEW = 'r';

  private final DeviceState state;
  private final long address;
  private final long body;
  private final Endpoint peer = new Endpoint();

  Signals(DeviceState state, Holdings buffers) {
    this.state = state;
    address = buffers.allocate(Endpoint.SOCKADDR_BYTES + BYTES);
    body = address + Endpoint.SOCKADDR_BYTES;
  }

  void send(long attachment, int signal) {
    Attachment.peerOf(attachment, peer).writeTo(address, 0);
    Raw.putByte(body, signal);
    Libc.SENDTO.call(state.socket(), body, BYTES, 0, address, Endpoint.SOCKADDR_BYTES);
  }
}
