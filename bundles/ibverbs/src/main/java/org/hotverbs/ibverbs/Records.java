package org.hotverbs.ibverbs;

/**
 * Offsets in the off-heap records that handles point to. They pass from driver to driver, so any
 * change here needs a new {@link VerbsSession#SNAPSHOT_VERSION}. What version 2 added is 0 in the
 * records of version 1.
 */
final class Records {
  static final int CACHE_LINE = 64;

  private Records() {}

  /** The open device, to which a snapshot points. */
  static final class Root {
    static final long MAGIC_VALUE = 0x7362726576626921L; // "!ibverbs"

    static final int MAGIC = 0;
    static final int GUID = 8;
    static final int IBV_CONTEXT = 16;
    static final int FIRST_PAIR = 24;
    static final int MAX_INLINE = 32;
    static final int MAX_MESSAGE = 36;
    static final int API_VERSION = 40;

    /** A byte: 1 once a queue pair on a shared receive queue has a {@link Pair#FIRST_QP}. */
    static final int RENUMBERED = 44;

    /** A byte: 1 once a record holds what a driver of version 1 would misread. */
    static final int NEEDS_VERSION_2 = 45;

    /** The {@code rdma_event_channel}, or 0 until RDMA CM is used. */
    static final int CM_CHANNEL = 48;

    /** A {@code struct ibv_device_attr}. */
    static final int ATTRIBUTES = 56;

    private Root() {}
  }

  /** An application's context. */
  static final class Domain {
    static final int IBV_PD = 0;
    static final int GID_PREFIX = 8;
    static final int GID_INTERFACE = 16;

    /** The low half is the kind. The high half is the P_Key that was asked for, or 0. */
    static final int GID_KIND = 24;

    static final int GID_INDEX_HINT = 28;
    static final int PORT = 32;
    static final int BYTES = 36;

    private Domain() {}
  }

  /** A completion queue. */
  static final class Cq {
    static final int IBV_CQ = 0;
    static final int IBV_CHANNEL = 8;
    static final int EVENT_CQ = 16;
    static final int EVENT_CONTEXT = 24;

    /** Room for one poll's {@code struct ibv_wc}. */
    static final int COMPLETIONS = CACHE_LINE;

    private Cq() {}
  }

  /** A send, receive or shared receive queue: all that one posting thread touches. */
  static final class WorkQueue {
    /** The {@code ibv_qp} or {@code ibv_srq}. */
    static final int TARGET = 0;

    static final int BAD_REQUEST = 8;

    /** Room for one post: each work request is followed by its segments. */
    static final int REQUESTS = 16;

    private WorkQueue() {}
  }

  /** A queue pair. */
  static final class Pair {
    static final int IBV_QP = 0;
    static final int RECEIVE_QUEUE = 8;
    static final int DOMAIN = 16;
    static final int PREVIOUS = 24;
    static final int NEXT = 32;
    static final int PSN = 40;
    static final int LID = 44;
    static final int MTU = 48;

    /** Where in this record the {@code struct ibv_qp_init_attr} is, or 0 if it was not kept. */
    static final int SHAPE_OFFSET = 52;

    /** The first {@code ibv_qp} if another has replaced it, or else 0. */
    static final int FIRST_QP = 56;

    /** A {@link WorkQueue}, in place so that a post need not wait for its address. */
    static final int SEND_QUEUE = CACHE_LINE;

    private Pair() {}
  }
}
