package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct rdma_conn_param}. */
public final class RdmaConnParam {
  public static final int SIZEOF = 24;
  public static final int PRIVATE_DATA = 0;
  public static final int PRIVATE_DATA_LEN = 8;
  public static final int RESPONDER_RESOURCES = 9;
  public static final int INITIATOR_DEPTH = 10;
  public static final int FLOW_CONTROL = 11;
  public static final int RETRY_COUNT = 12;
  public static final int RNR_RETRY_COUNT = 13;
  public static final int SRQ = 14;
  public static final int QP_NUM = 16;

  private RdmaConnParam() {}
}
