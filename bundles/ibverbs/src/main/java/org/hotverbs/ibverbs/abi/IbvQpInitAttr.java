package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_qp_init_attr}. */
public final class IbvQpInitAttr {
  public static final int SIZEOF = 64;

  public static final int SEND_CQ = 8;
  public static final int RECV_CQ = 16;
  public static final int SRQ = 24;
  public static final int CAP__MAX_SEND_WR = 32;
  public static final int CAP__MAX_RECV_WR = 36;
  public static final int CAP__MAX_SEND_SGE = 40;
  public static final int CAP__MAX_RECV_SGE = 44;
  public static final int CAP__MAX_INLINE_DATA = 48;
  public static final int QP_TYPE = 52;

  private IbvQpInitAttr() {}
}
