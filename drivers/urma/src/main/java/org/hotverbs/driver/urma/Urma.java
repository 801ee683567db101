package org.hotverbs.driver.urma;

import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/** The functions of liburma, and the constants that more than one class needs. */
final class Urma {
  static final String LIBRARY_SETTING = "hotverbs.urma.library";
  static final int MODE_RM = 1;
  static final int MODE_RC = 2;
  static final int TOKEN_PLAIN_TEXT = 1;
  private static final int FAIL = 4096;

  final Generation generation;

  /** The address of {@code urma_uninit}, which also tells one copy of the library from another. */
  final long uninit;

  final CallSite init;
  final CallSite getDeviceByName;
  final CallSite queryDevice;
  final CallSite getEidList;
  final CallSite freeEidList;
  final CallSite createContext;
  final CallSite deleteContext;
  final CallSite createJfce;
  final CallSite deleteJfce;
  final CallSite createJfc;
  final CallSite deleteJfc;
  final CallSite createJfs;
  final CallSite modifyJfs;
  final CallSite flushJfs;
  final CallSite deleteJfs;
  final CallSite createJfr;
  final CallSite modifyJfr;
  final CallSite deleteJfr;
  final CallSite createJetty;
  final CallSite modifyJetty;
  final CallSite flushJetty;
  final CallSite deleteJetty;
  final CallSite importJfr;
  final CallSite unimportJfr;
  final CallSite importJetty;
  final CallSite unimportJetty;
  final CallSite bindJetty;
  final CallSite unbindJetty;
  final CallSite allocTokenId;
  final CallSite freeTokenId;
  final CallSite registerSeg;
  final CallSite unregisterSeg;
  final CallSite importSeg;
  final CallSite unimportSeg;
  final CallSite postJfsWr;
  final CallSite postJettySendWr;
  final CallSite postJfrWr;
  final CallSite pollJfc;
  final CallSite rearmJfc;
  final CallSite waitJfc;
  final CallSite ackJfc;
  final CallSite getAsyncEvent;
  final CallSite ackAsyncEvent;
  private final SharedLibrary library;

  private Urma(SharedLibrary library) {
    this.library = library;
    generation = Generation.of(library);
    uninit = library.addressOf("urma_uninit");
    function("uninit"); // Refuses a library without it.
    init = function("init");
    getDeviceByName = function("get_device_by_name");
    queryDevice = function("query_device");
    getEidList = function("get_eid_list");
    freeEidList = function("free_eid_list");
    createContext = function("create_context");
    deleteContext = function("delete_context");
    createJfce = function("create_jfce");
    deleteJfce = function("delete_jfce");
    createJfc = function("create_jfc");
    deleteJfc = function("delete_jfc");
    createJfs = function("create_jfs");
    modifyJfs = function("modify_jfs");
    flushJfs = function("flush_jfs");
    deleteJfs = function("delete_jfs");
    createJfr = function("create_jfr");
    modifyJfr = function("modify_jfr");
    deleteJfr = function("delete_jfr");
    createJetty = function("create_jetty");
    modifyJetty = function("modify_jetty");
    flushJetty = function("flush_jetty");
    deleteJetty = function("delete_jetty");
    importJfr = function("import_jfr");
    unimportJfr = function("unimport_jfr");
    importJetty = function("import_jetty");
    unimportJetty = function("unimport_jetty");
    bindJetty = function("bind_jetty");
    unbindJetty = function("unbind_jetty");
    allocTokenId = function("alloc_token_id");
    freeTokenId = function("free_token_id");
    registerSeg = function("register_seg");
    unregisterSeg = function("unregister_seg");
    importSeg = function("import_seg");
    unimportSeg = function("unimport_seg");
    postJfsWr = function("post_jfs_wr");
    postJettySendWr = function("post_jetty_send_wr");
    postJfrWr = function("post_jfr_wr");
    pollJfc = function("poll_jfc");
    rearmJfc = function("rearm_jfc");
    waitJfc = function("wait_jfc");
    ackJfc = function("ack_jfc");
    getAsyncEvent = function("get_async_event");
    ackAsyncEvent = function("ack_async_event");
  }

  static Urma load(String path) {
    try {
      return new Urma(SharedLibrary.load(path));
    } catch (RdmaException e) {
      throw new RdmaException(
          e.kind(),
          "cannot use "
              + path
              + ": install umdk-urma-lib 25.12 or later, or set "
              + LIBRARY_SETTING
              + " ("
              + e.getMessage()
              + ")");
    }
  }

  CallSite function(String name) {
    return library.function("urma_" + name);
  }

  /** Throws unless a call's status, which is a positive errno or FAIL, is success. */
  static void check(String call, long status) {
    if ((int) status == FAIL) {
      throw new RdmaException(
          RdmaException.Kind.FAILED, "urma_" + call + " failed; liburma logs the cause to syslog");
    }
    if ((int) status != 0) {
      throw Errno.failure("urma_" + call, (int) status);
    }
  }

  /** Returns the pointer from {@link CallSite#create}, or throws. */
  static long created(String call, long result) {
    return Errno.checkPointer("urma_" + call, result);
  }
}
