package org.hotverbs.driver.hns;

import org.hotverbs.spi.Requests;

/**
 * The off-heap records of an NPU that HCCP serves. Its groups, and the heads of its sides, are
 * those of {@link Records}. Changing any raises the snapshot's version.
 */
final class HccpRecords {
  static final String SNAPSHOT_FORMAT = "hccp";
  static final int SNAPSHOT_VERSION = 1;

  private HccpRecords() {}

  static final class Root {
    /** The address of the library's RaSendWrV2: another copy of it must not take over. */
    static final int LIBRARY = 0;

    static final int CONTEXT = 8;
    static final int STREAM = 16;
    static final int RDEV = 24;
    static final int FIRST_MAPPING = 32;

    /**
     * A registered byte of the NPU, which stands in for the segment that an empty receive lacks.
     */
    static final int SPARE_BYTE = 40;

    static final int SPARE_BYTE_KEY = 48;

    /** The NPU's number in the HAL, which is neither its physical id nor the one in ACL. */
    static final int HAL_ID = 52;

    static final int MTU = 56;
    static final int LAST_NUMBER = 60;
    static final int OPEN_CONTEXTS = 64;
    static final int GID = 72;
    static final int BYTES = 88;

    private Root() {}
  }

  /** Whole pages of the host that are mapped into the NPU, and how many regions lie in them. */
  static final class Mapping {
    static final int NEXT = 0;
    static final int HOST_ADDRESS = 8;
    static final int LENGTH = 16;
    static final int NPU_ADDRESS = 24;
    static final int REGIONS = 32;

    /** How many of those touch all its pages. */
    static final int SPANNING_REGIONS = 40;

    static final int BYTES = 48;

    private Mapping() {}
  }

  static final class Region {
    static final int MR = 0;

    /** 0 unless it is the host's memory. */
    static final int MAPPING = 8;

    /** 0 unless the driver has allocated it on the NPU. */
    static final int NPU_MEMORY = 16;

    static final int REMOTE_KEY = 24;
    static final int SPANS_MAPPING = 28;
    static final int BYTES = 32;

    private Region() {}
  }

  /** The sending side of a pair. Its {@code Side.CQ} is HCCP's queue pair, or 0 once halted. */
  static final class Sender {
    /** How many reads the peer serves at once. */
    static final int READ_DEPTH = 64;

    static final int READS_SINCE_FENCE = 68;
    static final int WORD = 72;
    static final int RESPONSE = 80;
    static final int SEGMENT = 96;
    static final int REQUEST = 112;
    static final int BYTES = REQUEST + HccpAbi.SendWrV2.BYTES;

    private Sender() {}
  }

  /** The receiving side, likewise. */
  static final class Receiver {
    static final int POLLED = 32;

    /** Its ring's slots less one. */
    static final int SLOT_MASK = 36;

    // Written by the poster, so a cache line from what the poller writes.
    static final int POSTED = 64;
    static final int TAKEN = 68;
    static final int REQUESTS = 128;

    /** For each slot, 1 if its receive is empty. */
    static final int EMPTY = REQUESTS + Requests.MAX_BATCH * HccpAbi.RecvWrlistData.BYTES;

    private Receiver() {}
  }

  static final class Pair {
    static final int SENDER = 0;
    static final int RECEIVER = 8;
    static final int SEND_SLOTS = 16;

    /** The NPU's own number and the rest of the address, as a {@link HccpAbi.RaQpAttr} starts. */
    static final int ATTRIBUTES = 24;

    static final int BYTES = 56;

    private Pair() {}
  }
}
