package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_device_attr}. */
public final class IbvDeviceAttr {
  public static final int SIZEOF = 232;

  public static final int VENDOR_ID = 96;
  public static final int MAX_QP_WR = 112;
  public static final int MAX_SGE = 120;
  public static final int MAX_SGE_RD = 124;
  public static final int MAX_CQE = 132;
  public static final int MAX_QP_RD_ATOM = 144;
  public static final int MAX_QP_INIT_RD_ATOM = 156;
  public static final int ATOMIC_CAP = 164;
  public static final int MAX_SRQ = 212;
  public static final int MAX_SRQ_WR = 216;
  public static final int MAX_SRQ_SGE = 220;
  public static final int PHYS_PORT_CNT = 227;

  private IbvDeviceAttr() {}
}
