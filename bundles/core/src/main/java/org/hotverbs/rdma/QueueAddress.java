package org.hotverbs.rdma;

/** All that a peer needs to connect to a queue pair. Send it by any means, as bytes. */
public final class QueueAddress extends OpaqueBytes {
  private QueueAddress(byte[] bytes) {
    super("queue address", bytes, 1);
  }

  public static QueueAddress fromBytes(byte[] bytes) {
    return new QueueAddress(bytes);
  }
}
