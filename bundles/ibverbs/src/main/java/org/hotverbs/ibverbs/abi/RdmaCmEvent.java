package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct rdma_cm_event}. */
public final class RdmaCmEvent {
  public static final int ID = 0;
  public static final int LISTEN_ID = 8;
  public static final int EVENT = 16;
  public static final int STATUS = 20;
  public static final int PARAM__CONN = 24;

  private RdmaCmEvent() {}
}
