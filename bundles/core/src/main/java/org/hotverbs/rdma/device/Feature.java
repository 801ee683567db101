package org.hotverbs.rdma.device;

/** Something that a device may or may not be able to do. What it lacks is refused in Java. */
public enum Feature {
  SEND,
  WRITE,
  READ,
  /** Immediate data on sends and writes. */
  IMMEDIATE,
  COMPARE_AND_SWAP,
  FETCH_AND_ADD,
  SHARED_RECEIVE,
  /** The service level can be changed on a connected queue pair. */
  LIVE_SERVICE_LEVEL,
  /** A context can be told that the process was restored from a checkpoint. */
  PROCESS_RESTORE,
  /** Writes that reduce: {@code org.hotverbs.rdma.ascend.AscendWrite}. No device can notify. */
  NOTIFY_AND_REDUCE,
  /** Directions, path types and segments: {@code org.hotverbs.rdma.urma.UrmaContext}. */
  URMA,
  /** One queue pair reaches many destinations: {@code UrmaContext.createMessageQueuePair}. */
  RELIABLE_MESSAGE,
  /** Memory can be registered without pinning it: {@code org.hotverbs.rdma.urma.Pinning}. */
  NON_PINNED,
  /** Connecting by IP address and port: {@code org.hotverbs.rdma.cm.ConnectionManager}. */
  RDMA_CM,
  /** Memory on the device itself: {@code RdmaContext.allocateOnDevice}. */
  DEVICE_MEMORY,
  /**
   * A limit: every connection has the port's MTU, and repeats a send for ever while the peer has no
   * receive. Connecting with anything else is refused.
   */
  FIXED_MTU_AND_RNR_RETRIES,

  /** A limit: a connected peer that guesses a region's key can write to it, whatever its access. */
  REGIONS_ALWAYS_WRITABLE
}
