package org.hotverbs.ibverbs;

import java.util.ArrayList;
import java.util.List;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.RdmaException;

/** Looks up a port's table of P_Keys, which the subnet manager may reorder at any time. */
final class Partitions {
  /** Stands for a partition that the application has left open. */
  static final int ANY = 0;

  private static final int FULL_MEMBER = 0x8000;
  private static final int DEFAULT_PARTITION = 0x7fff;

  private Partitions() {}

  /**
   * Returns the index of a key. A full membership wins, since two limited members cannot talk.
   *
   * @throws RdmaException if the port is not in the wanted partition
   */
  static int indexOf(OpenDevice device, int portNumber, Port port, int wanted) {
    if (port.ethernet()) {
      if (!matches(wanted, DEFAULT_PARTITION)) {
        throw new RdmaException(
            RdmaException.Kind.UNSUPPORTED,
            "an Ethernet port has only the default partition; leave the key unset: partitionKey="
                + hex(wanted));
      }
      return 0;
    }
    List<String> present = new ArrayList<>();
    int limited = -1;
    for (int index = 0; index < port.pkeySlots(); index++) {
      int key = keyAt(device, portNumber, index);
      if ((key & ~FULL_MEMBER) == 0) {
        continue;
      }
      present.add(hex(key));
      if (matches(wanted, key)) {
        if ((key & FULL_MEMBER) != 0) {
          return index;
        }
        limited = limited < 0 ? index : limited;
      }
    }
    // The table is empty until a subnet manager has run, which connecting explains.
    if (limited >= 0 || wanted == ANY) {
      return Math.max(0, limited);
    }
    throw new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        "the port is not in that partition; choose another, or have the subnet manager add it: partitionKey="
            + hex(wanted)
            + " portKeys="
            + present);
  }

  /** Checks the index that RDMA CM has taken from the IPoIB interface. */
  static void requireAt(OpenDevice device, int portNumber, int index, int wanted) {
    if (wanted == ANY) {
      return;
    }
    int key = keyAt(device, portNumber, index);
    if (!matches(wanted, key)) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "RDMA CM takes the partition from the IPoIB interface; use an address of the interface in the context's partition: partitionKey="
              + hex(wanted)
              + " interfaceKey="
              + hex(key));
    }
  }

  private static boolean matches(int wanted, int key) {
    return wanted == ANY || ((wanted ^ key) & ~FULL_MEMBER) == 0;
  }

  private static int keyAt(OpenDevice device, int portNumber, int index) {
    try (Scratch key = new Scratch(Short.BYTES)) {
      Errno.check(
          "ibv_query_pkey",
          device.verbs.queryPkey.system(device.context, portNumber, index, key.address(), 0, 0));
      return Short.toUnsignedInt(Short.reverseBytes(Raw.getShort(key.address())));
    }
  }

  private static String hex(int key) {
    return "0x" + Integer.toHexString(0x10000 | key).substring(1);
  }
}
