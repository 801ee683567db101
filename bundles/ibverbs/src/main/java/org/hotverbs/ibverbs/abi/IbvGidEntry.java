package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct ibv_gid_entry}. */
public final class IbvGidEntry {
  public static final int SIZEOF = 32;

  public static final int GID = 0;
  public static final int GID_TYPE = 24;

  private IbvGidEntry() {}
}
