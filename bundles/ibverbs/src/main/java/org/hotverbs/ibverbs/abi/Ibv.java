package org.hotverbs.ibverbs.abi;

/** Constants of {@code verbs.h}, without their {@code IBV_} prefix. */
public final class Ibv {
  public static final int TRANSPORT_IB = 0;
  public static final int TRANSPORT_IWARP = 1;
  public static final int ATOMIC_NONE = 0;
  public static final int LINK_LAYER_ETHERNET = 2;
  public static final int QPF_GRH_REQUIRED = 1;
  public static final int GID_TYPE_ROCE_V2 = 2;
  public static final int MTU_256 = 1;
  public static final int MTU_4096 = 5;

  public static final int ACCESS_LOCAL_WRITE = 1;
  public static final int ACCESS_REMOTE_WRITE = 2;
  public static final int ACCESS_REMOTE_READ = 4;
  public static final int ACCESS_REMOTE_ATOMIC = 8;

  public static final int QPT_RC = 2;
  public static final int QPS_RESET = 0;
  public static final int QPS_INIT = 1;
  public static final int QPS_RTR = 2;
  public static final int QPS_RTS = 3;
  public static final int QPS_ERR = 6;

  public static final int QP_STATE = 1;
  public static final int QP_ACCESS_FLAGS = 1 << 3;
  public static final int QP_PKEY_INDEX = 1 << 4;
  public static final int QP_PORT = 1 << 5;
  public static final int QP_AV = 1 << 7;
  public static final int QP_PATH_MTU = 1 << 8;
  public static final int QP_TIMEOUT = 1 << 9;
  public static final int QP_RETRY_CNT = 1 << 10;
  public static final int QP_RNR_RETRY = 1 << 11;
  public static final int QP_RQ_PSN = 1 << 12;
  public static final int QP_MAX_QP_RD_ATOMIC = 1 << 13;
  public static final int QP_MIN_RNR_TIMER = 1 << 15;
  public static final int QP_SQ_PSN = 1 << 16;
  public static final int QP_MAX_DEST_RD_ATOMIC = 1 << 17;
  public static final int QP_DEST_QPN = 1 << 20;

  public static final int WR_RDMA_WRITE = 0;
  public static final int WR_RDMA_WRITE_WITH_IMM = 1;
  public static final int WR_SEND = 2;
  public static final int WR_SEND_WITH_IMM = 3;
  public static final int WR_RDMA_READ = 4;
  public static final int WR_ATOMIC_CMP_AND_SWP = 5;
  public static final int WR_ATOMIC_FETCH_AND_ADD = 6;

  public static final int SEND_FENCE = 1;
  public static final int SEND_SIGNALED = 2;
  public static final int SEND_INLINE = 8;

  public static final int WC_RECV = 128;
  public static final int WC_RECV_RDMA_WITH_IMM = 129;
  public static final int WC_WITH_IMM = 2;

  public static final int WC_SUCCESS = 0;
  public static final int WC_LOC_LEN_ERR = 1;
  public static final int WC_LOC_QP_OP_ERR = 2;
  public static final int WC_LOC_PROT_ERR = 4;
  public static final int WC_WR_FLUSH_ERR = 5;
  public static final int WC_BAD_RESP_ERR = 7;
  public static final int WC_LOC_ACCESS_ERR = 8;
  public static final int WC_REM_INV_REQ_ERR = 9;
  public static final int WC_REM_ACCESS_ERR = 10;
  public static final int WC_REM_OP_ERR = 11;
  public static final int WC_RETRY_EXC_ERR = 12;
  public static final int WC_RNR_RETRY_EXC_ERR = 13;
  public static final int WC_REM_ABORT_ERR = 16;
  public static final int WC_RESP_TIMEOUT_ERR = 20;

  public static final int EVENT_CQ_ERR = 0;
  public static final int EVENT_QP_FATAL = 1;
  public static final int EVENT_QP_REQ_ERR = 2;
  public static final int EVENT_QP_ACCESS_ERR = 3;
  public static final int EVENT_DEVICE_FATAL = 8;
  public static final int EVENT_PORT_ACTIVE = 9;
  public static final int EVENT_PORT_ERR = 10;
  public static final int EVENT_LID_CHANGE = 11;
  public static final int EVENT_PKEY_CHANGE = 12;
  public static final int EVENT_SM_CHANGE = 13;
  public static final int EVENT_SRQ_ERR = 14;
  public static final int EVENT_QP_LAST_WQE_REACHED = 16;
  public static final int EVENT_CLIENT_REREGISTER = 17;
  public static final int EVENT_GID_CHANGE = 18;

  private Ibv() {}
}
