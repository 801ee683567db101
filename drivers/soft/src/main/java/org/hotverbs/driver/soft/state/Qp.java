package org.hotverbs.driver.soft.state;

/** The layout of a queue pair. Fields named SEQUENCE are PSNs widened so that they never wrap. */
public final class Qp {
  // The values of STATE.
  static final int UNCONNECTED = 0;
  public static final int CONNECTED = 1;

  /** The responder has refused a request, and stops once it has said so. */
  public static final int REFUSING = 2;

  public static final int STOPPED = 3;

  // Fixed for life.
  public static final int NUMBER = 0;
  public static final int CONTEXT = 8;
  public static final int SEND_RING = 16;
  public static final int RECEIVE_RING = 24;
  public static final int SEND_CQ = 32;
  public static final int RECEIVE_CQ = 40;
  public static final int SHARES_RECEIVES = 48;

  /** A reset clears everything from here on. */
  public static final int CONNECTION = 64;

  // Written by the thread that posts.
  public static final int POSTED_SEQUENCE = 64;
  public static final int RUNG = 72;
  public static final int NEXT_RUNG = 80;

  // Congestion. Older drivers leave these at zero, which is right for both.
  public static final int NOTIFIED_AT = 88;

  /** Notifications are ignored until all before this is acknowledged. */
  public static final int SLOWED_SEQUENCE = 96;

  /** The {@code Attachment} of the ring to its peer, or 0. */
  public static final int OUTBOUND_RING = 104;

  /** 1 while requests may carry ACKs: see {@code Packet.CARRIES_ACK}. */
  public static final int PEER_READS_CARRIED_ACKS = 112;

  /** 1 if DEADLINE was counted from a stale time, and so may come too early. */
  public static final int DEADLINE_IS_ROUGH = 120;

  // Set on connecting.
  public static final int STATE = 128;
  public static final int FIRST_PSN = 136;
  public static final int PEER_PREFIX = 144;
  public static final int PEER_INTERFACE = 152;
  public static final int PEER_PORT = 160;

  /** The UDP port that packets must come from, or 0 if the peer picks one for each flow. */
  public static final int PEER_SOURCE_PORT = 168;

  public static final int PEER_NUMBER = 176;
  public static final int MTU = 184;
  public static final int TRAFFIC_CLASS = 192;
  public static final int SERVICE_LEVEL = 200;
  public static final int HOP_LIMIT = 208;
  public static final int ACK_TIMEOUT_NANOS = 216;
  public static final int RETRY_LIMIT = 224;
  public static final int RNR_RETRY_LIMIT = 232;
  public static final int RNR_TIMER = 240;
  public static final int READ_DEPTH = 248;

  // The requester. UNACKED <= NEXT <= HIGHEST, and going back moves NEXT to UNACKED.
  public static final int UNACKED_SEQUENCE = 256;
  public static final int NEXT_SEQUENCE = 264;
  public static final int HIGHEST_SEQUENCE = 272;

  /** The index in the send ring of the request that NEXT_SEQUENCE belongs to. */
  public static final int NEXT_REQUEST = 280;

  public static final int READS_UNDER_WAY = 288;
  public static final int RETRIES = 296;
  public static final int RNR_RETRIES = 304;
  public static final int AWAITS_RECEIVER = 312;

  /** 1 from going back until the next progress, so that one loss is not repaired twice. */
  public static final int RECOVERING = 320;

  public static final int WINDOW = 328;
  public static final int WINDOW_THRESHOLD = 336;
  public static final int CHARGED = 344;
  public static final int DEADLINE = 352;
  public static final int TIMER_KEY = 360;

  /** The position in the timer heap, from 1; or 0. */
  public static final int TIMER_POSITION = 368;

  // The responder.
  public static final int EXPECTED_PSN = 376;

  /** The PSN of the last send or write packet that was carried out. */
  public static final int ACK_PSN = 384;

  public static final int MESSAGES = 392;

  /** The syndrome of the acknowledgement that is owed, or 0. */
  public static final int OWED_SYNDROME = 400;

  public static final int GAP_REPORTED = 408;

  /** The kind of {@code Packet} whose message is half received, or 0. */
  public static final int INBOUND_KIND = 416;

  public static final int INBOUND_BYTES = 424;
  public static final int WRITE_ADDRESS = 432;
  public static final int WRITE_KEY = 440;
  public static final int WRITE_LENGTH = 448;
  public static final int HOLDS_RECEIVE = 456;
  public static final int REFUSAL = 464;
  public static final int REPLY_HEAD = 472;
  public static final int REPLY_TAIL = 480;
  public static final int ATOMICS_DONE = 488;

  // Links of the device's lists: next, then previous.
  public static final int SENDER_LINKS = 496;
  public static final int RESPONDER_LINKS = 512;
  public static final int FAILURE_LINKS = 528;

  /** The results of the latest atomics, each a PSN and a value. */
  public static final int ATOMIC_RESULTS = 544;

  public static final int ATOMIC_RESULT_BYTES = 16;
  static final int REPLIES = ATOMIC_RESULTS + Limits.READ_DEPTH * ATOMIC_RESULT_BYTES;

  /** A copy of the receive being filled, since a shared ring's slot may be reused meanwhile. */
  public static final int RECEIVE = REPLIES + Reply.CAPACITY * Reply.BYTES;

  private Qp() {}
}
