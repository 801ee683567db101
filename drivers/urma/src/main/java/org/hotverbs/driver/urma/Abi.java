package org.hotverbs.driver.urma;

/**
 * The structs of liburma on LP64. Those without a size are the library's own, and are only read.
 */
final class Abi {
  private Abi() {}

  static final class EidInfo {
    static final int EID = 0;
    static final int EID_INDEX = 16;
    static final int BYTES = 24;

    private EidInfo() {}
  }

  static final class JettyId {
    static final int EID = 0;
    static final int ID = 20;
    static final int BYTES = 24;

    private JettyId() {}
  }

  /** Its size tells the {@link Generation}. */
  static final class DeviceAttr {
    static final int DEV_CAP = 16;

    private DeviceAttr() {}
  }

  /** The part that all generations share. */
  static final class DeviceCap {
    static final int FEATURE = 0;
    static final int MAX_JFC_DEPTH = 28;
    static final int MAX_JFS_DEPTH = 32;
    static final int MAX_JFR_DEPTH = 36;
    static final int MAX_JFS_INLINE_LEN = 40;
    static final int MAX_JFS_SGE = 44;
    static final int MAX_JFR_SGE = 52;
    static final int MAX_MSG_SIZE = 56;
    static final int MAX_READ_SIZE = 64;
    static final int MAX_WRITE_SIZE = 68;
    static final int ATOMIC_FEAT = 100;
    static final int TRANS_MODE = 104;

    private DeviceCap() {}
  }

  static final class JfcCfg {
    static final int DEPTH = 0;
    static final int JFCE = 16;
    static final int BYTES = 32;

    private JfcCfg() {}
  }

  static final class JfsCfg {
    static final int DEPTH = 0;
    static final int TRANS_MODE = 8;
    static final int PRIORITY = 12;
    static final int MAX_SGE = 13;
    static final int MAX_RSGE = 14;
    static final int MAX_INLINE_DATA = 16;
    static final int RNR_RETRY = 20;
    static final int ERR_TIMEOUT = 21;
    static final int JFC = 24;
    static final int USER_CTX = 32;
    static final int BYTES = 40;

    private JfsCfg() {}
  }

  static final class JfrCfg {
    static final int DEPTH = 4;
    static final int FLAG = 8;
    static final int TRANS_MODE = 12;
    static final int MAX_SGE = 16;
    static final int MIN_RNR_TIMER = 17;
    static final int JFC = 24;
    static final int TOKEN_VALUE = 32;
    static final int USER_CTX = 40;
    static final int BYTES = 48;

    private JfrCfg() {}
  }

  static final class JettyCfg {
    static final int ID = 0;
    static final int FLAG = 4;
    static final int JFS_CFG = 8;
    static final int SHARED_JFR = 48;
    static final int SHARED_JFC = 56;
    static final int USER_CTX = 72;
    static final int BYTES = 80;

    private JettyCfg() {}
  }

  static final class JfsAttr {
    static final int MASK = 0;
    static final int STATE = 4;
    static final int BYTES = 8;

    private JfsAttr() {}
  }

  /** A jfr's has the same layout. */
  static final class JettyAttr {
    static final int MASK = 0;
    static final int STATE = 8;
    static final int BYTES = 12;

    private JettyAttr() {}
  }

  static final class Rjfr {
    static final int JFR_ID = 0;
    static final int TRANS_MODE = 24;
    static final int FLAG = 28;
    static final int TP_TYPE = 32;
    static final int BYTES = 40;

    private Rjfr() {}
  }

  static final class Rjetty {
    static final int JETTY_ID = 0;
    static final int TRANS_MODE = 24;
    static final int TYPE = 32;
    static final int FLAG = 36;
    static final int TP_TYPE = 40;
    static final int BYTES = 48;

    private Rjetty() {}
  }

  /** What moves where the import flag has 24 bytes. */
  static final class LongRjfr {
    static final int FLAG = 32;
    static final int TP_TYPE = 56;
    static final int BYTES = 64;

    private LongRjfr() {}
  }

  static final class LongRjetty {
    static final int FLAG = 40;
    static final int TP_TYPE = 64;
    static final int BYTES = 72;

    private LongRjetty() {}
  }

  static final class SegCfg {
    static final int VA = 0;
    static final int LEN = 8;
    static final int TOKEN_ID = 16;
    static final int TOKEN_VALUE = 24;
    static final int FLAG = 28;
    static final int BYTES = 48;

    private SegCfg() {}
  }

  static final class Seg {
    static final int VA = 20;
    static final int LEN = 32;
    static final int ATTR = 40;
    static final int BYTES = 48;

    private Seg() {}
  }

  static final class Sge {
    static final int ADDR = 0;
    static final int LEN = 8;
    static final int TSEG = 16;
    static final int BYTES = 32;

    private Sge() {}
  }

  static final class Sg {
    static final int SGE = 0;
    static final int NUM_SGE = 8;
    static final int BYTES = 16;

    private Sg() {}
  }

  static final class JfsWr {
    static final int OPCODE = 0;
    static final int FLAG = 4;
    static final int TJETTY = 8;
    static final int USER_CTX = 16;
    static final int RW_SRC = 24;
    static final int RW_DST = 40;
    static final int RW_NOTIFY_DATA = 64;
    static final int SEND_SRC = 24;
    static final int SEND_IMM_DATA = 48;
    static final int CAS_DST = 24;
    static final int CAS_SRC = 32;
    static final int CAS_CMP_DATA = 40;
    static final int CAS_SWAP_DATA = 48;
    static final int FAA_DST = 24;
    static final int FAA_SRC = 32;
    static final int FAA_OPERAND = 40;
    static final int NEXT = 72;
    static final int BYTES = 80;

    private JfsWr() {}
  }

  static final class JfrWr {
    static final int SRC = 0;
    static final int USER_CTX = 16;
    static final int NEXT = 24;
    static final int BYTES = 32;

    private JfrWr() {}
  }

  static final class Cr {
    static final int STATUS = 0;
    static final int USER_CTX = 8;
    static final int OPCODE = 16;
    static final int FLAG = 20;
    static final int COMPLETION_LEN = 24;
    static final int LOCAL_ID = 28;
    static final int IMM_DATA = 56;
    static final int BYTES = 80;

    private Cr() {}
  }

  static final class AsyncEvent {
    static final int ELEMENT = 8;
    static final int EVENT_TYPE = 16;
    static final int BYTES = 32;

    private AsyncEvent() {}
  }

  static final class Context {
    static final int ASYNC_FD = 20;

    private Context() {}
  }

  static final class Jfce {
    static final int FD = 8;

    private Jfce() {}
  }

  static final class Jfs {
    static final int JFS_ID = 8;
    static final int JFS_CFG = 32;

    private Jfs() {}
  }

  static final class Jfr {
    static final int JFR_ID = 8;
    static final int JFR_CFG = 32;

    private Jfr() {}
  }

  static final class Jetty {
    static final int JETTY_ID = 8;
    static final int JETTY_CFG = 40;

    private Jetty() {}
  }

  static final class TargetSeg {
    static final int SEG = 0;

    private TargetSeg() {}
  }
}
