package org.hotverbs.driver.hns;

import java.io.File;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/** The 16 functions of rdma_lite, and the one of CANN's runtime that rings its doorbell. */
final class Lite {
  static final String LIBRARY_SETTING = "hotverbs.hns-roce.library";
  static final String RUNTIME_SETTING = "hotverbs.hns-roce.runtime.library";

  private static final String PREFIX = "rdma_lite_";
  private static final String DRIVER_FOLDER = "/usr/local/Ascend/driver/lib64/driver/";
  private static final String TOOLKIT_FOLDER = "/usr/local/Ascend/ascend-toolkit/latest/lib64/";
  // rdma_lite binds these at load time, but may not name them, or they may be off the search path.
  private static final List<String> NEIGHBOURS =
      List.of(
          "../common/libc_sec.so", "libascendalog.so", "libunified_dlog.so", "libascend_hal.so");

  final CallSite allocContext;
  final CallSite freeContext;
  final CallSite createCq;
  final CallSite destroyCq;
  final CallSite createQp;
  final CallSite destroyQp;
  final CallSite postSend;
  final CallSite pollCq;
  final CallSite setQpSl;
  final CallSite ringDoorbell;
  private final SharedLibrary library;

  private Lite(SharedLibrary library, Supplier<SharedLibrary> runtime) {
    this.library = library;
    allocContext = function("alloc_context");
    freeContext = function("free_context");
    createCq = function("create_cq");
    destroyCq = function("destroy_cq");
    createQp = function("create_qp");
    destroyQp = function("destroy_qp");
    postSend = function("post_send");
    pollCq = function("poll_cq");
    setQpSl = function("set_qp_sl");
    ringDoorbell = runtime.get().function("rtRDMADBSend");
  }

  static Lite load(Function<String, Optional<String>> settings) {
    return new Lite(
        find(
            settings,
            LIBRARY_SETTING,
            DRIVER_FOLDER,
            "libascend_rdma_lite.so",
            "the Ascend driver",
            NEIGHBOURS),
        () ->
            find(
                settings,
                RUNTIME_SETTING,
                TOOLKIT_FOLDER,
                "libruntime.so",
                "CANN's toolkit",
                List.of()));
  }

  /** Says whether the library has one of the seven functions that older ones lack. */
  boolean has(String name) {
    return library.has(PREFIX + name);
  }

  CallSite function(String name) {
    return library.function(PREFIX + name);
  }

  long address(String name) {
    return library.addressOf(PREFIX + name);
  }

  int apiVersion() {
    return has("get_api_version") ? (int) function("get_api_version").call() : 0;
  }

  private static SharedLibrary find(
      Function<String, Optional<String>> settings,
      String key,
      String folder,
      String file,
      String product,
      List<String> neighbours) {
    String path =
        settings
            .apply(key)
            .orElseGet(() -> new File(folder + file).exists() ? folder + file : file);
    try {
      for (String neighbour : path.contains("/") ? neighbours : List.<String>of()) {
        File beside = new File(new File(path).getParentFile(), neighbour);
        if (beside.exists()) {
          SharedLibrary.loadGlobally(beside.getPath());
        }
      }
      return SharedLibrary.load(path);
    } catch (RdmaException e) {
      throw new RdmaException(
          e.kind(), "install " + product + ", or set " + key + " (" + e.getMessage() + ")");
    }
  }
}
