package org.hotverbs.driver.hns;

import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.SharedLibrary;

/** The 16 functions of rdma_lite, and CANN's runtime, which rings its doorbell. */
final class Lite {
  private static final String PREFIX = "rdma_lite_";

  final CallSite allocContext;
  final CallSite freeContext;
  final CallSite createCq;
  final CallSite destroyCq;
  final CallSite createQp;
  final CallSite destroyQp;
  final CallSite postSend;
  final CallSite pollCq;
  final CallSite setQpSl;
  final SharedLibrary runtime;
  private final SharedLibrary library;

  private Lite(Installation installation) {
    library = installation.lite();
    allocContext = function("alloc_context");
    freeContext = function("free_context");
    createCq = function("create_cq");
    destroyCq = function("destroy_cq");
    createQp = function("create_qp");
    destroyQp = function("destroy_qp");
    postSend = function("post_send");
    pollCq = function("poll_cq");
    setQpSl = function("set_qp_sl");
    runtime = installation.runtime();
  }

  static Lite load(Installation installation) {
    return new Lite(installation);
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
    return apiVersion(library);
  }

  static int apiVersion(SharedLibrary library) {
    String name = PREFIX + "get_api_version";
    return library.has(name) ? (int) library.function(name).call() : 0;
  }
}
