package org.hotverbs.ibverbs;

import java.util.Set;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvMr;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.spi.Registration;

/** Registered memory. A region's handle is its {@code ibv_mr}, or 0 if it is empty. */
final class Regions {
  private static final int RLIMIT_MEMLOCK = 8;
  private static final long UNLIMITED = -1;
  private static final int EFAULT = 14;

  private Regions() {}

  static Registration register(
      OpenDevice device,
      long domain,
      long address,
      long length,
      boolean writable,
      Set<Access> access) {
    if (length == 0) {
      // The kernel pins no empty range, and no device checks the key of an empty request.
      return new Registration(0, address, 0);
    }
    int flags =
        (writable ? Ibv.ACCESS_LOCAL_WRITE : 0)
            | (access.contains(Access.REMOTE_READ) ? Ibv.ACCESS_REMOTE_READ : 0)
            | (access.contains(Access.REMOTE_WRITE) ? Ibv.ACCESS_REMOTE_WRITE : 0)
            | (access.contains(Access.REMOTE_ATOMIC) ? Ibv.ACCESS_REMOTE_ATOMIC : 0);
    long mr = device.verbs.regMr.create(Domains.pd(domain), address, length, flags, 0, 0);
    if (mr < 0) {
      throw Errno.failure(
          "ibv_reg_mr",
          (int) mr,
          "length=" + length + " memlock=" + memlockLimit() + advice((int) -mr));
    }
    device.holdings.hold(device.verbs.deregMr, mr);
    return new Registration(mr, address, Integer.toUnsignedLong(Raw.getInt(mr + IbvMr.LKEY)));
  }

  static RegionDescriptor describe(Registration region, long offset, long length) {
    int rkey = region.handle() == 0 ? 0 : Raw.getInt(region.handle() + IbvMr.RKEY);
    return new VerbsRegion(region.address() + offset, length, rkey).toDescriptor();
  }

  /** An import needs nothing of the device. */
  static Registration imported(RegionDescriptor descriptor) {
    VerbsRegion region = VerbsRegion.from(descriptor);
    return new Registration(0, region.address(), Integer.toUnsignedLong(region.rkey()));
  }

  private static String advice(int errno) {
    return switch (errno) {
      case Errno.ENOMEM, Errno.EPERM ->
          "; all registered memory counts against that limit: raise it with ulimit -l, LimitMEMLOCK= (systemd) or --ulimit memlock= (containers)";
      case EFAULT ->
          "; the range must be mapped memory that the kernel can pin, which a shared mapping of a file may not be (on Linux 6.1, not even a read-only one): map it with MapMode.PRIVATE, or copy it to a direct buffer";
      default -> "";
    };
  }

  private static String memlockLimit() {
    try (Scratch limits = new Scratch(2 * Long.BYTES)) {
      if (SharedLibrary.libc().function("getrlimit").system(RLIMIT_MEMLOCK, limits.address(), 0)
          < 0) {
        return "unknown";
      }
      long bytes = Raw.getLong(limits.address());
      return bytes == UNLIMITED ? "unlimited" : Long.toString(bytes);
    }
  }
}
