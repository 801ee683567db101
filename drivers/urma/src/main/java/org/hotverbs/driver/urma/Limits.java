package org.hotverbs.driver.urma;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;

/**
 * What a device can do.
 *
 * @param pieceBytes the longest read or write in one work request
 * @param chain the most work requests that one request becomes
 */
record Limits(Capabilities capabilities, int pieceBytes, int chain) {
  private static final int MAX_CHAIN = 16;
  private static final int API_VERSION = 9 << 8;
  // What udma takes in a read, whatever the device says.
  private static final int MAX_SEGMENTS = 6;
  // What udma takes in a write with immediate data, whatever the device says.
  private static final int MAX_INLINE_BYTES = 192;
  // URMA sets no such limit, and ignores the option.
  private static final int MAX_READ_DEPTH = 255;
  private static final int FEATURE_NON_PIN = 1 << 4;
  private static final int ATOMIC_CAS = 1;
  private static final int ATOMIC_FETCH_AND_ADD = 1 << 2;

  static Limits read(long cap) {
    int modes = Raw.getShort(cap + Abi.DeviceCap.TRANS_MODE);
    int atomics = Raw.getInt(cap + Abi.DeviceCap.ATOMIC_FEAT);
    Set<Feature> features =
        EnumSet.of(
            Feature.SEND,
            Feature.WRITE,
            Feature.READ,
            Feature.IMMEDIATE,
            Feature.SHARED_RECEIVE,
            Feature.URMA);
    Map.of(
            Feature.COMPARE_AND_SWAP,
            atomics & ATOMIC_CAS,
            Feature.FETCH_AND_ADD,
            atomics & ATOMIC_FETCH_AND_ADD,
            Feature.RELIABLE_MESSAGE,
            modes & Urma.MODE_RM,
            Feature.NON_PINNED,
            Raw.getInt(cap + Abi.DeviceCap.FEATURE) & FEATURE_NON_PIN)
        .forEach(
            (feature, bit) -> {
              if (bit != 0) {
                features.add(feature);
              }
            });
    long stated = Raw.getLong(cap + Abi.DeviceCap.MAX_MSG_SIZE);
    int send = stated <= 0 || stated > Integer.MAX_VALUE ? Integer.MAX_VALUE : (int) stated;
    int oneSided =
        Math.min(
            count(cap + Abi.DeviceCap.MAX_READ_SIZE), count(cap + Abi.DeviceCap.MAX_WRITE_SIZE));
    int piece = oneSided == 0 ? send : oneSided;
    long longest = Math.min(Integer.MAX_VALUE, (long) piece * MAX_CHAIN);
    int chain = (int) ((longest + piece - 1) / piece);
    return new Limits(
        new Capabilities(
            API_VERSION,
            features,
            Math.min(
                count(cap + Abi.DeviceCap.MAX_JFS_DEPTH) - chain + 1,
                count(cap + Abi.DeviceCap.MAX_JFR_DEPTH)),
            (count(cap + Abi.DeviceCap.MAX_JFC_DEPTH) - chain) / 2,
            Math.min(
                MAX_SEGMENTS,
                Math.min(
                    count(cap + Abi.DeviceCap.MAX_JFS_SGE),
                    count(cap + Abi.DeviceCap.MAX_JFR_SGE))),
            Math.min(MAX_INLINE_BYTES, count(cap + Abi.DeviceCap.MAX_JFS_INLINE_LEN)),
            longest,
            MAX_READ_DEPTH,
            Math.min(send, longest)),
        piece,
        chain);
  }

  /** Leaves room for a whole chain behind requests that are unsignalled, and so not yet retired. */
  int jfsDepth(int requests) {
    return requests + chain - 1;
  }

  /** Leaves room for each queue's end marker, and for the pieces of a chain that is flushed. */
  int jfcDepth(int capacity) {
    return 2 * capacity + chain;
  }

  private static int count(long address) {
    int value = Raw.getInt(address);
    return value < 0 ? Integer.MAX_VALUE : value;
  }
}
