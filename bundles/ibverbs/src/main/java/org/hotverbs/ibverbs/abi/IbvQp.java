package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_qp}. */
public final class IbvQp {
  public static final int QP_CONTEXT = 8;
  public static final int SEND_CQ = 24;
  public static final int RECV_CQ = 32;
  public static final int SRQ = 40;
  public static final int QP_NUM = 52;
  public static final int STATE = 56;

  private IbvQp() {}
}
