package org.hotverbs.ibverbs;

import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvPortAttr;

/**
 * A port as it is at one moment.
 *
 * @param needsGlobalRoute whether an InfiniBand port must send a global route header even within
 *     its subnet
 */
record Port(
    boolean ethernet,
    boolean needsGlobalRoute,
    int lid,
    int mtu,
    int gidSlots,
    int pkeySlots,
    long maxMessageBytes) {
  private static final int SMALLEST_MTU = 256;

  static Port query(OpenDevice device, int number) {
    try (Scratch scratch = new Scratch(IbvPortAttr.ROOM)) {
      long port = scratch.address();
      Libibverbs.check("ibv_query_port", device.verbs.queryPort.call(device.context, number, port));
      // A port that is down may report no MTU at all.
      int mtuCode =
          Math.max(Ibv.MTU_256, Math.min(Ibv.MTU_4096, Raw.getInt(port + IbvPortAttr.ACTIVE_MTU)));
      boolean ethernet = Raw.getByte(port + IbvPortAttr.LINK_LAYER) == Ibv.LINK_LAYER_ETHERNET;
      return new Port(
          ethernet,
          (Raw.getByte(port + IbvPortAttr.FLAGS) & Ibv.QPF_GRH_REQUIRED) != 0,
          ethernet ? 0 : Short.toUnsignedInt(Raw.getShort(port + IbvPortAttr.LID)),
          SMALLEST_MTU << (mtuCode - Ibv.MTU_256),
          Raw.getInt(port + IbvPortAttr.GID_TBL_LEN),
          Short.toUnsignedInt(Raw.getShort(port + IbvPortAttr.PKEY_TBL_LEN)),
          Integer.toUnsignedLong(Raw.getInt(port + IbvPortAttr.MAX_MSG_SZ)));
    }
  }

  /** Returns the {@code enum ibv_mtu} for a size in bytes. */
  static int mtuCode(int bytes) {
    return Ibv.MTU_256 + Integer.numberOfTrailingZeros(bytes / SMALLEST_MTU);
  }
}
