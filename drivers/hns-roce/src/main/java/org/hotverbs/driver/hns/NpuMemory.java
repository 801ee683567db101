package org.hotverbs.driver.hns;

import java.nio.ByteBuffer;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/** The NPU's own memory, through ACL. */
final class NpuMemory {
  private static final int HUGE_PAGES_FIRST = 0;
  private static final int HOST_TO_DEVICE = 1;
  private static final int DEVICE_TO_HOST = 2;

  private final CallSite malloc;
  private final CallSite free;
  private final CallSite memset;
  private final CallSite memcpy;
  private final CannContext context;
  private final Holdings holdings;

  NpuMemory(SharedLibrary acl, CannContext context, Holdings holdings) {
    malloc = acl.function("aclrtMalloc");
    free = acl.function("aclrtFree");
    memset = acl.function("aclrtMemset");
    memcpy = acl.function("aclrtMemcpy");
    this.context = context;
    this.holdings = holdings;
  }

  /** Returns zeroed memory. */
  long allocate(long length) {
    long address;
    try (Scratch result = new Scratch(Long.BYTES)) {
      int error = context.call(() -> malloc.call(result.address(), length, HUGE_PAGES_FIRST));
      if (error != 0) {
        throw new RdmaException(
            RdmaException.Kind.EXHAUSTED,
            "the NPU has not so much free memory; 'npu-smi info' shows who uses it: length="
                + length
                + " error="
                + error);
      }
      address = holdings.hold(free, Raw.getLong(result.address()));
    }
    int error = context.call(() -> memset.call(address, length, 0, length));
    if (error != 0) {
      free(address);
      throw Cann.failure("aclrtMemset", error);
    }
    return address;
  }

  void free(long address) {
    context.call(() -> holdings.release(free, address));
  }

  // Both go through scratch memory, so that the JDK checks the buffer, whatever its kind.

  void copyIn(ByteBuffer source, long address) {
    int length = source.remaining();
    try (Scratch host = new Scratch(length)) {
      Raw.view(host.address(), length).put(source);
      copy(host.address(), address, length, HOST_TO_DEVICE);
    }
  }

  void copyOut(long address, ByteBuffer target) {
    int length = target.remaining();
    try (Scratch host = new Scratch(length)) {
      copy(address, host.address(), length, DEVICE_TO_HOST);
      target.put(Raw.view(host.address(), length));
    }
  }

  private void copy(long from, long to, int length, int kind) {
    Cann.check("aclrtMemcpy", context.call(() -> memcpy.call(to, length, from, length, kind, 0)));
  }
}
