package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_async_event}. */
public final class IbvAsyncEvent {
  public static final int SIZEOF = 16;

  public static final int ELEMENT = 0;
  public static final int EVENT_TYPE = 8;

  private IbvAsyncEvent() {}
}
