package org.hotverbs.driver.soft.shm;

import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.udp.Libc;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/**
 * The one-byte datagrams that go with shared rings. They reach a peer at the socket on which it
 * sleeps anyway. A lost wake-up found that socket full, and so its reader awake. The {@link
 * PeerWatch} makes up for a lost review.
 */
public final class Signals {
  public static final int BYTES = 1;

  /** A ring has a packet. */
  public static final int WAKE = 'w';

  /** A ring has been offered. */
  public static final int REVIEW = 'r';

  private final DeviceState state;
  private final long address;
  private final long body;
  private final Endpoint peer = new Endpoint();

  public Signals(DeviceState state, Holdings buffers) {
    this.state = state;
    address = buffers.allocate(Endpoint.SOCKADDR_BYTES + BYTES);
    body = address + Endpoint.SOCKADDR_BYTES;
  }

  public void send(long attachment, int signal) {
    Attachment.peerOf(attachment, peer).writeTo(address, 0);
    Raw.putByte(body, signal);
    Libc.SENDTO.call(state.socket(), body, BYTES, 0, address, Endpoint.SOCKADDR_BYTES);
  }
}
