package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_qp_attr}. */
public final class IbvQpAttr {
  public static final int SIZEOF = 144;

  public static final int QP_STATE = 0;
  public static final int PATH_MTU = 8;
  public static final int RQ_PSN = 20;
  public static final int SQ_PSN = 24;
  public static final int DEST_QP_NUM = 28;
  public static final int QP_ACCESS_FLAGS = 32;
  public static final int AH_ATTR__GRH__DGID = 56;
  public static final int AH_ATTR__GRH__SGID_INDEX = 76;
  public static final int AH_ATTR__GRH__HOP_LIMIT = 77;
  public static final int AH_ATTR__GRH__TRAFFIC_CLASS = 78;
  public static final int AH_ATTR__DLID = 80;
  public static final int AH_ATTR__SL = 82;
  public static final int AH_ATTR__IS_GLOBAL = 85;
  public static final int AH_ATTR__PORT_NUM = 86;
  public static final int PKEY_INDEX = 120;
  public static final int MAX_RD_ATOMIC = 126;
  public static final int MAX_DEST_RD_ATOMIC = 127;
  public static final int MIN_RNR_TIMER = 128;
  public static final int PORT_NUM = 129;
  public static final int TIMEOUT = 130;
  public static final int RETRY_CNT = 131;
  public static final int RNR_RETRY = 132;

  private IbvQpAttr() {}
}
