package org.hotverbs.ibverbs;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The functions that libibverbs exports. Those of the data path are in {@link OpenDevice}. */
final class Libibverbs {
  static final String DESTROY_AFTER_REMOVAL = "RDMAV_ALLOW_DISASSOC_DESTROY";

  private static final Pattern FILE_VERSION =
      Pattern.compile("/libibverbs\\.so\\.(\\d{1,3})\\.(\\d{1,2})\\.(\\d{1,3})");
  private static final int OLDEST_VERSION = 0x01_0b_20; // 1.11.32

  private static @Nullable Libibverbs system;

  final CallSite getDeviceList;
  final CallSite freeDeviceList;
  final CallSite getDeviceGuid;
  final CallSite openDevice;
  final CallSite closeDevice;
  final CallSite queryDevice;
  final CallSite queryPort;
  final CallSite queryGid;
  final CallSite queryPkey;
  final CallSite getAsyncEvent;
  final CallSite ackAsyncEvent;
  final CallSite allocPd;
  final CallSite deallocPd;
  final CallSite regMr;
  final CallSite deregMr;
  final CallSite createCompChannel;
  final CallSite destroyCompChannel;
  final CallSite createCq;
  final CallSite destroyCq;
  final CallSite getCqEvent;
  final CallSite ackCqEvents;
  final CallSite createSrq;
  final CallSite destroySrq;
  final CallSite createQp;
  final CallSite modifyQp;
  final CallSite queryQp;
  final CallSite destroyQp;

  private Libibverbs(SharedLibrary library) {
    getDeviceList = library.function("ibv_get_device_list");
    freeDeviceList = library.function("ibv_free_device_list");
    getDeviceGuid = library.function("ibv_get_device_guid");
    openDevice = library.function("ibv_open_device");
    closeDevice = library.function("ibv_close_device");
    queryDevice = library.function("ibv_query_device");
    queryPort = library.function("ibv_query_port");
    queryGid = library.function("_ibv_query_gid_ex");
    queryPkey = library.function("ibv_query_pkey");
    getAsyncEvent = library.function("ibv_get_async_event");
    ackAsyncEvent = library.function("ibv_ack_async_event");
    allocPd = library.function("ibv_alloc_pd");
    deallocPd = library.function("ibv_dealloc_pd");
    regMr = library.function("ibv_reg_mr");
    deregMr = library.function("ibv_dereg_mr");
    createCompChannel = library.function("ibv_create_comp_channel");
    destroyCompChannel = library.function("ibv_destroy_comp_channel");
    createCq = library.function("ibv_create_cq");
    destroyCq = library.function("ibv_destroy_cq");
    getCqEvent = library.function("ibv_get_cq_event");
    ackCqEvents = library.function("ibv_ack_cq_events");
    createSrq = library.function("ibv_create_srq");
    destroySrq = library.function("ibv_destroy_srq");
    createQp = library.function("ibv_create_qp");
    modifyQp = library.function("ibv_modify_qp");
    queryQp = library.function("ibv_query_qp");
    destroyQp = library.function("ibv_destroy_qp");
  }

  /** Returns the system's library. A failure is not remembered: it may be installed meanwhile. */
  static synchronized Libibverbs system() {
    if (system == null) {
      system = load("libibverbs.so.1");
      allowDestroyAfterRemoval();
    }
    return system;
  }

  /**
   * Without this, the library frees nothing once a NIC is gone. It reads the variable at its first
   * list of devices. In return, no event may be read while its queue is destroyed, which the
   * manager's locks ensure.
   */
  private static void allowDestroyAfterRemoval() {
    try (Scratch name = Scratch.of(DESTROY_AFTER_REMOVAL);
        Scratch value = Scratch.of("1")) {
      SharedLibrary.libc().function("setenv").call(name.address(), value.address(), 0);
    }
  }

  static Libibverbs load(String file) {
    try {
      return new Libibverbs(SharedLibrary.load(file));
    } catch (RdmaException | LinkageError e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "libibverbs of rdma-core 32 or later is needed: install libibverbs1 and ibverbs-providers (Debian, Ubuntu) or libibverbs (RPM); "
              + e.getMessage(),
          e);
    }
  }

  /** Returns the loaded library's version, which only its file name tells. */
  static int version() {
    try {
      Matcher name =
          FILE_VERSION.matcher(
              Files.readString(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1));
      return name.find()
          ? Integer.parseInt(name.group(1)) << 16
              | Integer.parseInt(name.group(2)) << 8
              | Math.min(255, Integer.parseInt(name.group(3)))
          : OLDEST_VERSION;
    } catch (IOException noProcfs) {
      return OLDEST_VERSION;
    }
  }

  /** Checks the result of a function that returns an error number. */
  static void check(String call, long result) {
    if ((int) result != 0) {
      throw Errno.failure(call, (int) result);
    }
  }

  /** As {@link #check}, for a step of tearing down, which a device that is gone has done anyway. */
  static void checkUnlessGone(String call, int result) {
    if (Math.abs(result) != Errno.EIO && Math.abs(result) != Errno.ENODEV) {
      check(call, result);
    }
  }
}
