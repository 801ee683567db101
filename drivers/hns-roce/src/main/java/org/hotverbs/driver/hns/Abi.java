package org.hotverbs.driver.hns;

/**
 * The structs and constants of rdma_lite on LP64, by the names of its header without the prefix.
 */
final class Abi {
  static final int ENOMEM = -12;
  static final int QP_TYPE_RC = 2;

  /** The mode in which post_send returns the doorbell's value. */
  static final int QP_MODE_OP = 2;

  static final int CQ_FLAG_RECORD_DOORBELL = 1;

  static final int WR_WRITE = 0;
  static final int WR_WRITE_WITH_IMM = 1;
  static final int WR_SEND = 2;
  static final int WR_SEND_WITH_IMM = 3;
  static final int WR_READ = 4;
  static final int WR_REDUCE_WRITE = 0xf5;
  static final int SEND_FENCE = 1;
  static final int SEND_SIGNALED = 2;
  static final int WC_RECV_RDMA_WITH_IMM = 129;
  static final int WC_WITH_IMM = 2;

  private Abi() {}

  static final class DevCapInfo {
    static final int BYTES = 28;
    static final int NUM_QPS = 0;
    static final int PORT_NUM = 4;
    static final int QP_TABLE_SHIFT = 8;
    static final int QP_TABLE_MASK = 12;
    static final int MAX_QP_WR = 16;
    static final int MAX_SGE = 20;
    static final int PAGE_SIZE = 24;

    private DevCapInfo() {}
  }

  static final class DeviceBuf {
    static final int VA = 0;
    static final int LEN = 8;

    private DeviceBuf() {}
  }

  static final class DeviceMemAttr {
    static final int BYTES = 16;
    static final int VA = 0;
    static final int MEM_SIZE = 8;
    static final int MEM_IDX = 12;

    private DeviceMemAttr() {}
  }

  static final class DeviceCqAttr {
    static final int DEPTH = 0;
    static final int FLAGS = 4;
    static final int CQE_SIZE = 8;
    static final int CQN = 12;
    static final int CQ_BUF = 16;
    static final int SWDB_BUF = 32;

    private DeviceCqAttr() {}
  }

  static final class CqAttr {
    static final int BYTES = 56;
    static final int MEM_IDX = 48;

    private CqAttr() {}
  }

  static final class DeviceWqe {
    static final int MAX_POST = 0;
    static final int MAX_GS = 4;
    static final int WQE_CNT = 8;
    static final int WQE_SHIFT = 12;
    static final int OFFSET = 16;
    static final int WRID_LEN = 20;
    static final int SHIFT = 24;
    static final int DB_BUF = 32;

    private DeviceWqe() {}
  }

  static final class DeviceQpAttr {
    static final int QP_INFO = 8;
    static final int QPN = 12;
    static final int QP_BUF = 16;
    static final int SQ = 32;
    static final int RQ = 80;

    private DeviceQpAttr() {}
  }

  static final class QpAttr {
    static final int BYTES = 200;
    static final int SEND_CQ = 144;
    static final int RECV_CQ = 152;
    static final int QP_TYPE = 160;
    static final int QP_MODE = 192;
    static final int MEM_IDX = 196;

    private QpAttr() {}
  }

  static final class Qp {
    static final int QP_STATE = 28;

    private Qp() {}
  }

  static final class Sge {
    static final int BYTES = 16;
    static final int ADDR = 0;
    static final int LENGTH = 8;
    static final int LKEY = 12;

    private Sge() {}
  }

  /** A recv_wr is the first four fields of this. */
  static final class SendWr {
    static final int BYTES = 56;
    static final int WR_ID = 0;
    static final int NEXT = 8;
    static final int SG_LIST = 16;
    static final int NUM_SGE = 24;
    static final int OPCODE = 28;
    static final int SEND_FLAGS = 32;
    static final int REMOTE_ADDR = 40;
    static final int RKEY = 48;
    static final int IMM_DATA = 52;

    private SendWr() {}
  }

  static final class PostSendAttr {
    static final int REDUCE_OP = 0;
    static final int REDUCE_TYPE = 1;

    private PostSendAttr() {}
  }

  static final class LiteDbInfo {
    static final int BYTES = 16;
    static final int LITE_DB_INFO = 8;

    private LiteDbInfo() {}
  }

  static final class Wc {
    static final int BYTES = 32;
    static final int WR_ID = 0;
    static final int STATUS = 8;
    static final int OPCODE = 12;
    static final int BYTE_LEN = 20;
    static final int WC_FLAGS = 28;

    private Wc() {}
  }

  static final class WcV2 {
    static final int BYTES = 56;
    static final int EXT = 32;

    private WcV2() {}
  }
}
