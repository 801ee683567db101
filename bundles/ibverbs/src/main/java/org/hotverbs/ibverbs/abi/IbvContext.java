package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_context}. */
public final class IbvContext {
  public static final int DEVICE = 0;
  public static final int OPS__POLL_CQ = 96;
  public static final int OPS__REQ_NOTIFY_CQ = 104;
  public static final int OPS__POST_SRQ_RECV = 168;
  public static final int OPS__POST_SEND = 208;
  public static final int OPS__POST_RECV = 216;
  public static final int CMD_FD = 264;
  public static final int ASYNC_FD = 268;
  public static final int NUM_COMP_VECTORS = 272;

  private IbvContext() {}
}
