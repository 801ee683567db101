package org.hotverbs.driver.urma;

/**
 * The driver's state, in native memory so that it passes to the next driver by address. Raise the
 * version with any change.
 */
final class Records {
  static final String SNAPSHOT_FORMAT = "urma";
  static final int SNAPSHOT_VERSION = 1;

  private Records() {}

  /** The device. CAP is a copy of its {@link Abi.DeviceCap}. */
  static final class Root {
    static final int LIBRARY = 0;
    static final int DEVICE = 8;
    static final int FIRST_ENDPOINT = 16;
    static final int LAST_NUMBER = 24;
    static final int CAP = 32;
    static final int BYTES = 144;

    private Root() {}
  }

  /** One context of the library, counted, for an EID and a direction. */
  static final class Endpoint {
    static final int NEXT = 0;
    static final int URMA = 8;
    static final int EID = 16;
    static final int DIRECTION = 32;
    static final int USERS = 36;
    static final int SHARED_REGION = 40;
    static final int SHARED_ADDRESS = 48;
    static final int SHARED_LENGTH = 56;

    /** How many of its users asked for the shared segment. */
    static final int SHARERS = 64;

    static final int BYTES = 72;

    private Endpoint() {}
  }

  /** One context of the application. */
  static final class Opened {
    static final int ENDPOINT = 0;
    static final int PATH_TYPE = 8;

    /** 1 if it asked for the shared segment. */
    static final int SHARES = 16;

    static final int BYTES = 24;

    private Opened() {}
  }

  /** A segment, or with no TOKEN_ID a part of a shared one. */
  static final class Region {
    static final int SEGMENT = 0;
    static final int TOKEN_ID = 8;
    static final int TOKEN_VALUE = 16;

    /** 1 for a part of a shared segment that peers are not to reach. */
    static final int LOCAL_ONLY = 24;

    static final int BYTES = 32;

    private Region() {}
  }

  /**
   * A jfc. The stash holds records that a halt polled for others; BUCKETS lead to {@link Link}s.
   */
  static final class Completion {
    static final int JFC = 0;
    static final int JFCE = 8;
    static final int STASH = 16;
    static final int STASH_CAPACITY = 24;
    static final int STASH_NEXT = 32;
    static final int STASH_END = 36;
    static final int EVENT_JFC = 40;
    static final int EVENT_COUNT = 48;
    static final int RECORDS = 56;
    static final int BUCKETS = 1336;
    static final int BYTES = 3384;

    private Completion() {}
  }

  /** Finds a queue pair from the id in a completion record. */
  static final class Link {
    static final int NEXT = 0;
    static final int KEY = 8;
    static final int PAIR = 16;
    static final int BYTES = 24;

    private Link() {}
  }

  /** A jfr. REQUESTS has room for BATCH of them. */
  static final class Receiver {
    static final int JFR = 0;
    static final int COMPLETION = 8;
    static final int TOKEN_VALUE = 16;
    static final int DEPTH = 20;
    static final int SEGMENTS = 24;
    static final int BATCH = 28;
    static final int REQUESTS = 32;
    static final int BAD = 40;
    static final int BYTES = 48;

    private Receiver() {}
  }

  /**
   * A jetty or a jfs, as SENDER. Work requests are numbered; TOKENS is a ring of the manager's
   * token for each. The poller writes from RETIRED on, in a cache line of its own.
   */
  static final class Pair {
    static final int CONTEXT = 0;
    static final int SENDER = 8;
    static final int TARGET = 16;
    static final int RECEIVER = 24;
    static final int COMPLETION = 32;
    static final int NUMBER = 40;
    static final int MODE = 44;
    static final int DEPTH = 48;
    static final int SEGMENTS = 52;
    static final int INLINE_BYTES = 56;
    static final int BATCH = 60;
    static final int TIMING = 64;
    static final int OWNS_RECEIVER = 68;
    static final int HALTED = 69;
    static final int REQUESTS = 72;
    static final int TOKENS = 80;
    static final int BAD = 88;
    static final int POSTED = 96;
    static final int ID = 104;
    static final int SEND_LINK = 128;
    static final int RECEIVE_LINK = 152;
    static final int RETIRED = 200;
    static final int FAILED = 208;
    static final int DRAINED = 212;
    static final int BYTES = 256;

    private Pair() {}
  }
}
