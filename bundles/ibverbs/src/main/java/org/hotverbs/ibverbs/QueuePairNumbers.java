package org.hotverbs.ibverbs;

import java.util.Arrays;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.Records.Root;

/**
 * Turns the number in a completion into the one that the manager knows. They differ once {@link
 * QueuePairs#replace} has run. Pollers read it while the control path changes it.
 */
final class QueuePairNumbers {
  // Sorted. The high half is the number on the wire, and the low half the manager's.
  private volatile long[] replaced = {};

  int toManagers(int onTheWire) {
    long[] known = replaced;
    if (known.length == 0) {
      return onTheWire;
    }
    // No entry equals the key, since the manager's numbers are positive.
    int at = -Arrays.binarySearch(known, (long) onTheWire << 32) - 1;
    return at < known.length && known[at] >> 32 == onTheWire ? (int) known[at] : onTheWire;
  }

  /** Reads the numbers anew from the device's records. */
  void refresh(OpenDevice device) {
    if (Raw.getByte(device.root + Root.RENUMBERED) != 0) {
      replaced =
          QueuePairs.all(device)
              .filter(pair -> QueuePairs.wireNumber(pair) != QueuePairs.number(pair))
              .map(pair -> (long) QueuePairs.wireNumber(pair) << 32 | QueuePairs.number(pair))
              .sorted()
              .toArray();
    }
  }
}
