package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_mr}. */
public final class IbvMr {
  public static final int LKEY = 36;
  public static final int RKEY = 40;

  private IbvMr() {}
}
