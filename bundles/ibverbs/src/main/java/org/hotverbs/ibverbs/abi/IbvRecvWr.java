package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_recv_wr}. */
public final class IbvRecvWr {
  public static final int SIZEOF = 32;

  public static final int WR_ID = 0;
  public static final int NEXT = 8;
  public static final int SG_LIST = 16;
  public static final int NUM_SGE = 24;

  private IbvRecvWr() {}
}
