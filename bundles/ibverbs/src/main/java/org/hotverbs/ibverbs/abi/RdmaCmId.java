package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct rdma_cm_id}. */
public final class RdmaCmId {
  public static final int VERBS = 0;
  public static final int CONTEXT = 16;
  public static final int ROUTE__ADDR__SRC_ADDR = 32;
  public static final int ROUTE__ADDR__DST_ADDR = 160;
  public static final int PORT_NUM = 348;

  private RdmaCmId() {}
}
