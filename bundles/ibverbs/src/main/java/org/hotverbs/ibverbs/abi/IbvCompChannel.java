package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_comp_channel}. */
public final class IbvCompChannel {
  public static final int FD = 8;

  private IbvCompChannel() {}
}
