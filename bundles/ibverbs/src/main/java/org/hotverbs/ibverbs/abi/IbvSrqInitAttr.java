package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_srq_init_attr}. */
public final class IbvSrqInitAttr {
  public static final int SIZEOF = 24;

  public static final int ATTR__MAX_WR = 8;
  public static final int ATTR__MAX_SGE = 12;

  private IbvSrqInitAttr() {}
}
