package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_wc}. */
public final class IbvWc {
  public static final int SIZEOF = 48;

  public static final int WR_ID = 0;
  public static final int STATUS = 8;
  public static final int OPCODE = 12;
  public static final int BYTE_LEN = 20;
  public static final int IMM_DATA = 24;
  public static final int QP_NUM = 28;
  public static final int WC_FLAGS = 36;

  private IbvWc() {}
}
