package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct rdma_event_channel}. */
public final class RdmaEventChannel {
  public static final int FD = 0;

  private RdmaEventChannel() {}
}
