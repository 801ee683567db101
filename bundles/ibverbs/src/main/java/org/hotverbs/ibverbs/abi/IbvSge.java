package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_sge}. */
public final class IbvSge {
  public static final int SIZEOF = 16;

  public static final int ADDR = 0;
  public static final int LENGTH = 8;
  public static final int LKEY = 12;

  private IbvSge() {}
}
