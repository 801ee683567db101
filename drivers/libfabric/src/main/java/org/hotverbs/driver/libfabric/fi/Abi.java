package org.hotverbs.driver.libfabric.fi;

import static org.hotverbs.driver.libfabric.state.Words.get;

import org.hotverbs.ffi.CallSite;

/**
 * Libfabric's offsets and constants, which are the same from 1.17 to 2.6. {@code A__B} is the field
 * {@code b} of {@code struct fi_a}, or of {@code struct a} for a fid.
 */
final class Abi {
  static final long FI_MSG = 1L << 1;
  static final long FI_RECV = 1L << 10;
  static final long FI_SEND = 1L << 11;
  static final long FI_CONTEXT = 1L << 59;
  static final long FI_CONTEXT2 = 1L << 52;
  static final long FI_ORDER_SAS = 1L << 8;
  static final long FI_ADDR_UNSPEC = -1;
  static final int FI_MR_LOCAL = 1 << 2;
  static final int FI_MR_VIRT_ADDR = 1 << 4;
  static final int FI_MR_ALLOCATED = 1 << 5;
  static final int FI_MR_PROV_KEY = 1 << 6;
  static final int FI_MR_ENDPOINT = 1 << 9;
  static final int FI_EP_RDM = 3;
  static final int FI_THREAD_DOMAIN = 3;
  static final int FI_PROGRESS_MANUAL = 2;
  static final int FI_AV_TABLE = 2;
  static final int FI_CQ_FORMAT_MSG = 2;
  static final int FI_WAIT_NONE = 0;
  static final int FI_WAIT_FD = 3;
  static final int FI_GETWAIT = 5;
  static final int FI_ENABLE = 6;
  static final int FI_SOCKADDR_IN = 2;
  static final int FI_SOCKADDR_IN6 = 3;
  static final int FI_ENODATA = 61;
  static final int FI_EAVAIL = 259;

  static final int CQ_MSG_ENTRY_BYTES = 24;

  /** More than any struct that a call is given, some of which grow with the releases. */
  static final int ROOM_BYTES = 256;

  static final int INFO__NEXT = 0;
  static final int INFO__CAPS = 8;
  static final int INFO__MODE = 16;
  static final int INFO__ADDR_FORMAT = 24;
  static final int INFO__SRC_ADDR = 48;
  static final int INFO__TX_ATTR = 72;
  static final int INFO__RX_ATTR = 80;
  static final int INFO__EP_ATTR = 88;
  static final int INFO__DOMAIN_ATTR = 96;
  static final int INFO__FABRIC_ATTR = 104;

  static final int TX_ATTR__MSG_ORDER = 24;
  static final int TX_ATTR__INJECT_SIZE = 40;

  static final int RX_ATTR__MSG_ORDER = 24;

  static final int EP_ATTR__TYPE = 0;
  static final int EP_ATTR__PROTOCOL = 4;
  static final int EP_ATTR__MAX_MSG_SIZE = 16;

  static final int DOMAIN_ATTR__NAME = 8;
  static final int DOMAIN_ATTR__THREADING = 16;
  static final int DOMAIN_ATTR__DATA_PROGRESS = 24;
  static final int DOMAIN_ATTR__MR_MODE = 36;

  static final int FABRIC_ATTR__NAME = 8;
  static final int FABRIC_ATTR__PROV_NAME = 16;

  static final int AV_ATTR__TYPE = 0;

  static final int CQ_ATTR__FORMAT = 16;
  static final int CQ_ATTR__WAIT_OBJ = 20;

  static final int MR_ATTR__MR_IOV = 0;
  static final int MR_ATTR__IOV_COUNT = 8;
  static final int MR_ATTR__ACCESS = 16;

  static final int CQ_MSG_ENTRY__OP_CONTEXT = 0;
  static final int CQ_MSG_ENTRY__LEN = 16;

  static final int CQ_ERR_ENTRY__OP_CONTEXT = 0;

  static final int FID__OPS = 16;

  static final int FID_FABRIC__OPS = 24;

  static final int FID_DOMAIN__OPS = 24;
  static final int FID_DOMAIN__MR = 32;

  static final int FID_AV__OPS = 24;

  static final int FID_CQ__OPS = 24;

  static final int FID_EQ__OPS = 24;

  static final int FID_MR__MEM_DESC = 24;

  static final int FID_EP__CM = 32;
  static final int FID_EP__MSG = 40;

  static final int OPS__CLOSE = 8;
  static final int OPS__BIND = 16;
  static final int OPS__CONTROL = 24;

  static final int OPS_FABRIC__DOMAIN = 8;
  static final int OPS_FABRIC__EQ_OPEN = 24;
  static final int OPS_FABRIC__TRYWAIT = 40;

  static final int OPS_DOMAIN__AV_OPEN = 8;
  static final int OPS_DOMAIN__CQ_OPEN = 16;
  static final int OPS_DOMAIN__ENDPOINT = 24;

  static final int OPS_MR__REGATTR = 24;

  static final int OPS_AV__INSERT = 8;
  static final int OPS_AV__REMOVE = 32;

  static final int OPS_CQ__READ = 8;
  static final int OPS_CQ__READERR = 24;

  static final int OPS_EQ__READ = 8;
  static final int OPS_EQ__READERR = 16;

  static final int OPS_CM__GETNAME = 16;

  static final int OPS_MSG__RECV = 8;
  static final int OPS_MSG__SEND = 32;
  static final int OPS_MSG__INJECT = 56;

  private Abi() {}

  /** Returns a function from one of an object's tables. */
  static CallSite function(long object, int table, int entry) {
    return CallSite.at(get(get(object, table), entry));
  }
}
