package org.hotverbs.ibverbs;

import java.util.Set;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvMr;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.spi.Registration;

/** Registered memory. A region's handle is its {@code ibv_mr}, or 0 if it is empty. */
final class Regions {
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
    // Linux's mana has refused this right, which no peer could use anyway.
    boolean atomics = access.contains(Access.REMOTE_ATOMIC) && Limits.hasAtomics(device);
    int flags =
        (writable ? Ibv.ACCESS_LOCAL_WRITE : 0)
            | (access.contains(Access.REMOTE_READ) ? Ibv.ACCESS_REMOTE_READ : 0)
            | (access.contains(Access.REMOTE_WRITE) ? Ibv.ACCESS_REMOTE_WRITE : 0)
            | (atomics ? Ibv.ACCESS_REMOTE_ATOMIC : 0);
    long mr = device.verbs.regMr.create(Domains.pd(domain), address, length, flags, 0, 0);
    if (mr < 0) {
      throw Errno.failure("ibv_reg_mr", (int) mr, "length=" + length + advice((int) -mr));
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
    return errno == EFAULT
        ? "; the range must be mapped memory that the kernel can pin, which a shared mapping of a file may not be (on Linux 6.1, not even a read-only one): map it with MapMode.PRIVATE, or copy it to a direct buffer"
        : Memlock.advice(errno);
  }
}
