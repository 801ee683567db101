package org.hotverbs.driver.libfabric.state;

/** A queue pair. Pieces are numbered from 0 in each direction. */
public final class Pair {
  public static final int NUMBER = 0;
  public static final int CONTEXT = 8;
  public static final int STATE = 16;

  /** Tells this connection from earlier ones, and from guesses. */
  public static final int NONCE = 24;

  public static final int SENDS = 32;
  public static final int RECEIVES = 40;
  public static final int SHARES_RECEIVES = 48;
  public static final int NEXT_SENDER = 56;
  public static final int NEXT_DEBTOR = 64;
  public static final int NEXT_WAITER = 72;

  /** From here on, a reset clears all. */
  public static final int PEER = 80;

  public static final int PEER_NUMBER = 88;
  public static final int KEY_OUT = 96;
  public static final int KEY_IN = 104;
  public static final int TIMEOUT_NANOS = 112;
  public static final int RETRIES = 120;
  public static final int POSTED_PIECES = 128;

  /** The place in the send ring of the next piece's request. */
  public static final int SENDING = 136;

  public static final int NEXT_PIECE = 144;
  public static final int MOST_SENT = 152;
  public static final int ACKNOWLEDGED = 160;

  /** Tells the answers to a read from those to its earlier tries. */
  public static final int ATTEMPT = 168;

  public static final int ANSWERED_BYTES = 176;
  public static final int QUIET_NANOS = 184;
  public static final int TRIES = 192;
  public static final int OWES_PROBE = 200;
  public static final int EXPECTED = 208;

  /** The last acknowledgement that was sent. */
  public static final int TOLD = 216;

  /** The kind of notice that is to be sent, or 0. */
  public static final int OWES = 224;

  public static final int NOT_READY = 232;
  public static final int REFUSAL = 240;
  public static final int UNREPORTED = 248;

  /** Whether the receive behind this struct has been taken from its ring. */
  public static final int FILLING = 256;

  public static final int FILLED_BYTES = 264;
  public static final int ANSWERING = 272;
  public static final int ANSWER_KIND = 280;
  public static final int ANSWER_PIECE = 288;
  public static final int ANSWER_ATTEMPT = 296;
  public static final int ANSWER_ADDRESS = 304;
  public static final int ANSWER_KEY = 312;
  public static final int ANSWER_LENGTH = 320;
  public static final int ANSWER_OFFSET = 328;
  public static final int ANSWER_VALUE = 336;
  public static final int BYTES = 344;

  public static final int UNCONNECTED = 0;
  public static final int CONNECTED = 1;
  public static final int STOPPED = 2;

  private Pair() {}
}
