package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_device}. */
public final class IbvDevice {
  public static final int TRANSPORT_TYPE = 20;
  public static final int NAME = 24;
  public static final int DEV_NAME = 88;
  public static final int DEV_PATH = 152;

  private IbvDevice() {}
}
