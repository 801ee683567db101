package org.hotverbs.ibverbs;

import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The functions that librdmacm exports. It is loaded when RDMA CM is first used. */
final class Librdmacm {
  private static @Nullable Librdmacm system;

  final CallSite createEventChannel;
  final CallSite destroyEventChannel;
  final CallSite getEvent;
  final CallSite ackEvent;
  final CallSite createId;
  final CallSite destroyId;
  final CallSite setOption;
  final CallSite bindAddr;
  final CallSite listen;
  final CallSite resolveAddr;
  final CallSite resolveRoute;
  final CallSite initQpAttr;
  final CallSite connect;
  final CallSite establish;
  final CallSite accept;
  final CallSite reject;
  final CallSite disconnect;
  final CallSite getDevices;
  final CallSite freeDevices;
  final LibraryContexts contexts;

  private Librdmacm(SharedLibrary library) {
    createEventChannel = library.function("rdma_create_event_channel");
    destroyEventChannel = library.function("rdma_destroy_event_channel");
    getEvent = library.function("rdma_get_cm_event");
    ackEvent = library.function("rdma_ack_cm_event");
    createId = library.function("rdma_create_id");
    destroyId = library.function("rdma_destroy_id");
    setOption = library.function("rdma_set_option");
    bindAddr = library.function("rdma_bind_addr");
    listen = library.function("rdma_listen");
    resolveAddr = library.function("rdma_resolve_addr");
    resolveRoute = library.function("rdma_resolve_route");
    initQpAttr = library.function("rdma_init_qp_attr");
    connect = library.function("rdma_connect");
    establish = library.function("rdma_establish");
    accept = library.function("rdma_accept");
    reject = library.function("rdma_reject");
    disconnect = library.function("rdma_disconnect");
    getDevices = library.function("rdma_get_devices");
    freeDevices = library.function("rdma_free_devices");
    contexts = new LibraryContexts(getDevices, freeDevices);
  }

  /** Returns the system's library. A failure is not remembered: it may be installed meanwhile. */
  static synchronized Librdmacm system() {
    if (system == null) {
      system = load("librdmacm.so.1");
    }
    return system;
  }

  static Librdmacm load(String file) {
    try {
      return new Librdmacm(SharedLibrary.load(file));
    } catch (RdmaException | LinkageError e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "RDMA CM needs librdmacm of rdma-core 32 or later: install librdmacm1 (Debian, Ubuntu) or librdmacm (RPM); "
              + e.getMessage(),
          e);
    }
  }
}
