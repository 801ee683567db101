package org.hotverbs.driver.soft.state;

/**
 * The layout of the record from which all of a device's state is reached. A change to it, or to any
 * layout that it leads to, needs a new {@link DeviceState#SNAPSHOT_VERSION}, unless it only takes
 * space that older drivers leave at zero.
 */
public final class Root {
  static final int MAGIC = 0;
  public static final int SOCKET = 8;
  static final int GID_PREFIX = 16;
  static final int GID_INTERFACE = 24;
  public static final int UDP_PORT = 32;
  public static final int MTU = 40;

  /** 1 while the kernel splits a GSO batch of packets for us. */
  public static final int SEGMENTATION = 48;

  public static final int LAST_CONTEXT = 56;

  /** The top of the stack of queue pairs with new posts; alone on its cache line. */
  public static final int DOORBELLS = 64;

  /** How much of a socket's buffer the packets under way may take, and how much they do. */
  public static final int WINDOW = 128;

  public static final int CHARGED = 136;
  public static final int REGION_BUCKETS = 144;
  public static final int REGION_MASK = 152;
  public static final int REGION_COUNT = 160;
  public static final int TIMER_COUNT = 168;
  // Each of these lists has a head and a tail.
  public static final int SENDERS = 176;
  public static final int RESPONDERS = 192;
  public static final int FAILURES = 208;
  public static final int INBOX = 224;
  // Two lists of Attachment records, and the Unix socket that takes offers plus one.
  public static final int INBOUND_RINGS = 232;
  public static final int OUTBOUND_RINGS = 240;
  public static final int LISTENER = 248;
  public static final int COUNTERS = 256;

  /** Holds a value on its way into registered memory. */
  public static final int SCRATCH = 504;

  public static final int TIMER_HEAP = 512;
  // Each of these tables has a cursor and then its slots.
  public static final int QUEUE_PAIRS = TIMER_HEAP + Limits.QUEUE_PAIRS * Long.BYTES;
  public static final int COMPLETION_QUEUES = QUEUE_PAIRS + (1 + Limits.QUEUE_PAIRS) * Long.BYTES;
  public static final int BYTES = COMPLETION_QUEUES + (1 + Limits.COMPLETION_QUEUES) * Long.BYTES;

  private Root() {}
}
