package org.hotverbs.driver.hns;

import java.util.Set;
import org.hotverbs.driver.hns.HccpAbi.MrInfo;
import org.hotverbs.driver.hns.HccpRecords.Region;
import org.hotverbs.driver.hns.HccpRecords.Root;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Registration;

/** Registers memory with the NIC, which knows all of it by the NPU's addresses. */
final class HccpRegions {
  private final Cann cann;
  private final CallSite deregister;
  private final Holdings holdings;
  private final long rdev;
  private final HostMappings mappings;
  private final NpuMemory npuMemory;

  HccpRegions(Cann cann, Holdings holdings, long root, HostMappings mappings, NpuMemory npuMemory) {
    this.cann = cann;
    this.holdings = holdings;
    this.mappings = mappings;
    this.npuMemory = npuMemory;
    deregister = cann.ra().function("RaDeregisterMr");
    rdev = Raw.getLong(root + Root.RDEV);
  }

  Registration registerHost(long address, long length, boolean writable, Set<Access> access) {
    HostMappings.Use use = mappings.acquire(address, length);
    try {
      Registration region =
          register(HostMappings.npuAddress(use.mapping(), address), length, writable, access);
      Raw.putLong(region.handle() + Region.MAPPING, use.mapping());
      Raw.putByte(region.handle() + Region.SPANS_MAPPING, use.spans() ? 1 : 0);
      return region;
    } catch (RuntimeException e) {
      mappings.release(use);
      throw e;
    }
  }

  /** The two share one address space, so the NPU refuses an address that is the host's. */
  Registration registerEither(long address, long length, Set<Access> access) {
    try {
      return register(address, length, true, access);
    } catch (RdmaException notTheNpus) {
      return registerHost(address, length, true, access);
    }
  }

  Registration allocate(long length, Set<Access> access) {
    long address = npuMemory.allocate(length);
    try {
      Registration region = register(address, length, true, access);
      Raw.putLong(region.handle() + Region.NPU_MEMORY, address);
      return region;
    } catch (RuntimeException e) {
      npuMemory.free(address);
      throw e;
    }
  }

  void deregister(long region) {
    long mr = Raw.getLong(region + Region.MR);
    int error = Cann.patiently(() -> tryToDeregister(mr));
    Cann.check("RaDeregisterMr", error);
    long mapping = Raw.getLong(region + Region.MAPPING);
    if (mapping != 0) {
      mappings.release(
          new HostMappings.Use(mapping, Raw.getByte(region + Region.SPANS_MAPPING) != 0));
    } else if (Raw.getLong(region + Region.NPU_MEMORY) != 0) {
      npuMemory.free(Raw.getLong(region + Region.NPU_MEMORY));
    }
    holdings.free(region);
  }

  /** A region that the service has not let go of stays held, so that its memory is not reused. */
  private int tryToDeregister(long mr) {
    int error = holdings.release(deregister, rdev, mr);
    if (error != 0) {
      holdings.hold(deregister, rdev, mr);
    }
    return error;
  }

  private Registration register(long address, long length, boolean writable, Set<Access> access) {
    long region = holdings.allocate(Region.BYTES);
    try (Scratch info = new Scratch(MrInfo.BYTES)) {
      long at = info.address();
      Raw.putLong(at + MrInfo.ADDR, address);
      Raw.putLong(at + MrInfo.SIZE, length);
      Raw.putInt(
          at + MrInfo.ACCESS,
          (writable ? HccpAbi.LOCAL_WRITE : 0)
              | (access.contains(Access.REMOTE_WRITE) ? HccpAbi.REMOTE_WRITE : 0)
              | (access.contains(Access.REMOTE_READ) ? HccpAbi.REMOTE_READ : 0));
      cann.control("RaRegisterMr", rdev, at, region + Region.MR);
      holdings.hold(deregister, rdev, Raw.getLong(region + Region.MR));
      Raw.putInt(region + Region.REMOTE_KEY, Raw.getInt(at + MrInfo.RKEY));
      return new Registration(region, address, Raw.getInt(at + MrInfo.LKEY));
    } catch (RuntimeException e) {
      holdings.free(region);
      throw e;
    }
  }
}
