package org.hotverbs.driver.hns;

import org.hotverbs.spi.Requests;

/** The off-heap records that handles point to. Changing one raises the snapshot's version. */
final class Records {
  static final String SNAPSHOT_FORMAT = "rdma-lite";
  static final int SNAPSHOT_VERSION = 1;

  private Records() {}

  static final class Root {
    static final int NPU_TICKET = 0;
    static final int STREAM = 8;

    /** The address of the library's post_send: another copy of it must not take over. */
    static final int LIBRARY = 16;

    static final int BYTES = 24;

    private Root() {}
  }

  static final class Context {
    static final int LITE = 0;
    static final int GID_PREFIX = 8;
    static final int GID_INTERFACE = 16;
    static final int PORT = 24;

    /** A list of its pairs, through {@link Pair#NEXT_IN_CONTEXT}. */
    static final int FIRST_PAIR = 32;

    static final int BYTES = 40;

    private Context() {}
  }

  /** An application's completion queue: a circle of the library's, which are polled in turn. */
  static final class Group {
    static final int CURSOR = 0;
    static final int COMPLETIONS = 64;
    static final int BYTES = COMPLETIONS + Requests.MAX_BATCH * Abi.WcV2.BYTES;

    private Group() {}
  }

  /** The sending or the receiving side of a pair, with its own completion queue and scratch. */
  static final class Side {
    static final int CQ = 0;
    static final int NEXT_IN_GROUP = 8;
    static final int GROUP = 16;
    static final int QUEUE_NUMBER = 24;
    static final int RECEIVES = 28;
    // Written by the poster, so a cache line from what the poller reads.
    static final int BAD_REQUEST = 64;
    static final int ATTRIBUTES = 72;
    static final int RESPONSE = 80;
    static final int REQUESTS = 128;
    static final int REQUEST_STRIDE = Abi.SendWr.BYTES + Layouts.MAX_SEGMENTS * Abi.Sge.BYTES;

    private Side() {}

    static int bytes(int depth) {
      return REQUESTS + Math.min(depth, Requests.MAX_BATCH) * REQUEST_STRIDE;
    }
  }

  static final class Pair {
    static final int QP = 0;
    static final int SEND_SIDE = 8;
    static final int RECEIVE_SIDE = 16;
    static final int CONTEXT = 24;
    static final int QUEUE_TICKET = 32;
    static final int NEXT_IN_CONTEXT = 40;
    static final int NUMBER = 48;
    static final int DOORBELL_INDEX = 52;

    /** -1 when its rings are mapped one by one. */
    static final int POOL_INDEX = 56;

    static final int BYTES = 64;

    private Pair() {}
  }
}
