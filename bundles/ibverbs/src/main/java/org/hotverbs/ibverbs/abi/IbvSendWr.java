package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_send_wr}. */
public final class IbvSendWr {
  public static final int SIZEOF = 128;

  public static final int WR_ID = 0;
  public static final int NEXT = 8;
  public static final int SG_LIST = 16;
  public static final int NUM_SGE = 24;
  public static final int OPCODE = 28;
  public static final int SEND_FLAGS = 32;
  public static final int IMM_DATA = 36;
  public static final int WR__RDMA__REMOTE_ADDR = 40;
  public static final int WR__RDMA__RKEY = 48;
  public static final int WR__ATOMIC__REMOTE_ADDR = 40;
  public static final int WR__ATOMIC__COMPARE_ADD = 48;
  public static final int WR__ATOMIC__SWAP = 56;
  public static final int WR__ATOMIC__RKEY = 64;

  private IbvSendWr() {}
}
