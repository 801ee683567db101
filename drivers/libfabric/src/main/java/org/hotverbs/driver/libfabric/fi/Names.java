package org.hotverbs.driver.libfabric.fi;

import static org.hotverbs.driver.libfabric.state.Words.get;

import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.device.GidAddress;
import org.jspecify.annotations.Nullable;

/** The names of endpoints, of which only those that are socket addresses can be read. */
public final class Names {
  private static final int IPV4_ADDRESS = 4;
  private static final int IPV6_ADDRESS = 8;

  private Names() {}

  public static @Nullable GidAddress ipAddressAt(long name, long format) {
    if (format == Abi.FI_SOCKADDR_IN) {
      return new GidAddress(
          0,
          0xffffL << 32
              | Integer.toUnsignedLong(Integer.reverseBytes(Raw.getInt(name + IPV4_ADDRESS))));
    }
    return format == Abi.FI_SOCKADDR_IN6
        ? new GidAddress(
            Long.reverseBytes(get(name, IPV6_ADDRESS)),
            Long.reverseBytes(get(name, IPV6_ADDRESS + Long.BYTES)))
        : null;
  }
}
