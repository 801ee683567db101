package org.hotverbs.driver.soft.shm;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.state.Endpoint;

/**
 * The layout of what a device privately knows about one {@link SharedRing}, in either direction.
 */
public final class Attachment {
  static final int NEXT = 0;

  /** Where the ring is mapped, or 0 while its writer has yet to send it. */
  public static final int MAPPING = 8;

  /** The Unix socket over which it was passed. Its end of file says that the peer has gone. */
  static final int CONNECTION = 16;

  /** This end's place in the ring. */
  public static final int OFFSET = 24;

  static final int PEER_PREFIX = 32;
  static final int PEER_INTERFACE = 40;
  static final int PEER_PORT = 48;

  /** 1 once the peer has gone. A writer then holds neither mapping nor connection. */
  static final int ENDED = 56;

  // The writer's.
  static final int QUEUE_PAIRS = 64;

  /** 1 while packets take the ring, and 0 while they take UDP. */
  public static final int IN_USE = 72;

  /** How far the writer may go without a look at the reader's place. */
  static final int LIMIT = 80;

  /** The reader's: when it met {@link SharedRing#AFTER_UDP}, or 0. */
  static final int WAITING_SINCE = 88;

  public static final int BYTES = 96;

  private Attachment() {}

  static Endpoint peerOf(long attachment, Endpoint into) {
    return into.set(
        load(attachment, PEER_PREFIX),
        load(attachment, PEER_INTERFACE),
        (int) load(attachment, PEER_PORT));
  }

  public static void setPeer(long attachment, Endpoint peer) {
    store(attachment, PEER_PREFIX, peer.prefix());
    store(attachment, PEER_INTERFACE, peer.interfaceId());
    store(attachment, PEER_PORT, peer.port());
  }
}
