package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_port_attr}. */
public final class IbvPortAttr {
  /** More than its size, which grows from release to release. */
  public static final int ROOM = 128;

  public static final int ACTIVE_MTU = 8;
  public static final int GID_TBL_LEN = 12;
  public static final int MAX_MSG_SZ = 20;
  public static final int PKEY_TBL_LEN = 32;
  public static final int LID = 34;
  public static final int LINK_LAYER = 46;
  public static final int FLAGS = 47;

  private IbvPortAttr() {}
}
