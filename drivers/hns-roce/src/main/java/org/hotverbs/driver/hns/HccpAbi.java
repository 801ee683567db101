package org.hotverbs.driver.hns;

import org.hotverbs.ffi.Errno;

/**
 * The structs and constants of HCCP on LP64, which are the same from CANN 8.5 to 9.2. Its header is
 * not installed, and promises nothing.
 */
final class HccpAbi {
  /** As a position and as a mode: the NPU's NIC, and not one of the host's. */
  static final int NPU_NIC = 1;

  /** Gives each process a service of its own on the NPU. */
  static final int HDC_TYPE = 18;

  static final int NOTIFY_TYPE = 1;
  static final int PORT_ACTIVE = 1;
  static final int IPV4 = 2;
  static final int MAX_INTERFACES = 8;
  static final int QP_ATTRS_VERSION = 1;

  /** The service's call that connects a queue pair of any depth, and its least version. */
  static final int OP_TYPICAL_QP_MODIFY = 46;

  static final int MIN_MODIFY_VERSION = 2;

  /** The state of {@code RaQpBatchModify} that is RESET in verbs. */
  static final int QP_PAUSED = 5;

  static final int LOCAL_WRITE = 1;
  static final int REMOTE_WRITE = 2;
  static final int REMOTE_READ = 4;

  /** {@link RaQpAttr} grew in 9.2, and may again. */
  static final int QP_ATTR_ROOM = 256;

  // An error is its kind × 100,000 + 28,000 + its module × 100 + a detail.

  static final int STARTED_ALREADY = 328_002;
  static final int PORT_DOWN = 328_004;
  static final int QUEUE_FULL = 328_100;

  private HccpAbi() {}

  /**
   * Each module has a code of its own for "try again", and {@code RaQpBatchModify} gives an errno.
   */
  static boolean isAgain(int result) {
    return (result / 1000 == 128 && result % 100 == 1) || result == -Errno.EAGAIN;
  }

  static final class RaInitConfig {
    static final int BYTES = 16;
    static final int PHY_ID = 0;
    static final int NIC_POSITION = 4;
    static final int HDC_TYPE = 8;

    private RaInitConfig() {}
  }

  static final class RaGetIfattr {
    static final int BYTES = 12;
    static final int PHY_ID = 0;
    static final int NIC_POSITION = 4;

    private RaGetIfattr() {}
  }

  static final class InterfaceInfo {
    static final int BYTES = 284;
    static final int FAMILY = 0;
    static final int IP = 8;

    private InterfaceInfo() {}
  }

  static final class Rdev {
    static final int BYTES = 24;
    static final int PHY_ID = 0;
    static final int FAMILY = 4;
    static final int LOCAL_IP = 8;

    private Rdev() {}
  }

  static final class RdevInitInfo {
    static final int BYTES = 12;
    static final int MODE = 0;
    static final int NOTIFY_TYPE = 4;
    static final int DISABLED_LITE_THREAD = 9;
    static final int ENABLED_2MB_LITE = 10;

    private RdevInitInfo() {}
  }

  static final class MrInfo {
    static final int BYTES = 32;
    static final int ADDR = 0;
    static final int SIZE = 8;
    static final int ACCESS = 16;
    static final int LKEY = 20;
    static final int RKEY = 24;

    private MrInfo() {}
  }

  static final class QpExtAttrs {
    static final int BYTES = 224;
    static final int QP_MODE = 0;
    static final int SEND_CQ_DEPTH = 4;
    static final int RECV_CQ_DEPTH = 8;
    static final int MAX_SEND_WR = 56;
    static final int MAX_RECV_WR = 60;
    static final int MAX_SEND_SGE = 64;
    static final int MAX_RECV_SGE = 68;
    static final int QP_TYPE = 76;
    static final int VERSION = 88;

    private QpExtAttrs() {}
  }

  static final class RaQpAttr {
    static final int QPN = 0;
    static final int PSN = 8;
    static final int GID_IDX = 12;
    static final int GID = 16;

    /** Only from 9.2 on, and once connected: 1 for 256 bytes, up to 5 for 4096. */
    static final int PATH_MTU = 32;

    private RaQpAttr() {}
  }

  static final class TypicalQp {
    static final int BYTES = 184;
    static final int QPN = 0;
    static final int PSN = 4;
    static final int GID_IDX = 8;
    static final int GID = 16;
    static final int TC = 32;
    static final int SL = 36;
    static final int RETRY_CNT = 40;
    static final int RETRY_TIME = 44;

    private TypicalQp() {}
  }

  static final class SgList {
    static final int BYTES = 16;
    static final int ADDR = 0;
    static final int LEN = 8;
    static final int LKEY = 12;

    private SgList() {}
  }

  static final class SendWrV2 {
    static final int BYTES = 56;
    static final int WR_ID = 0;
    static final int BUF_LIST = 8;
    static final int BUF_NUM = 16;
    static final int DST_ADDR = 24;
    static final int RKEY = 32;
    static final int OP = 36;
    static final int SEND_FLAG = 40;

    // A union: either the first, in host order, or the other two.
    static final int IMM_DATA = 44;
    static final int DATA_TYPE = 44;
    static final int REDUCE_TYPE = 45;

    private SendWrV2() {}
  }

  static final class SendWrRsp {
    static final int BYTES = 16;
    static final int DB_INDEX = 0;
    static final int DB_INFO = 8;

    private SendWrRsp() {}
  }

  static final class RecvWrlistData {
    static final int BYTES = 24;
    static final int WR_ID = 0;
    static final int MEM_LIST = 8;

    private RecvWrlistData() {}
  }

  /** With its one parameter, which the list points to. */
  static final class NetServiceOpenArgs {
    static final int BYTES = 32;
    static final int LIST = 0;
    static final int COUNT = 8;
    static final int TEXT = 16;
    static final int LENGTH = 24;

    private NetServiceOpenArgs() {}
  }
}
