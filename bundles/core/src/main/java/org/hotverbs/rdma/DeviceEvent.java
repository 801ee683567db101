package org.hotverbs.rdma;

import java.time.Instant;

/**
 * Something that happened to a device.
 *
 * @param port the port concerned, or -1 if it is the whole device
 * @param detail a sentence for people
 */
public record DeviceEvent(Instant time, Kind kind, String device, int port, String detail) {
  /** What happened. Later releases may add kinds. */
  public enum Kind {
    ADDED,
    REMOVED,
    RENAMED,
    /** A driver took the device, which can now be opened. */
    BOUND,
    /** The device has no driver any more; its queues were flushed and its handles are dead. */
    UNBOUND,
    /** The driver went away. Calls wait for another, for the grace period. */
    SUSPENDED,
    SWAPPED,
    /** A new driver was turned down, and nothing changed. */
    SWAP_FAILED,
    PORT_UP,
    PORT_DOWN,
    MTU_CHANGED,
    GIDS_CHANGED,
    QUEUE_FAILED,
    /** A listener fell so far behind that events were left out for it. */
    EVENTS_DROPPED
  }
}
