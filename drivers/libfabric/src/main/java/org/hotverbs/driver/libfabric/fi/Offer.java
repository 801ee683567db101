package org.hotverbs.driver.libfabric.fi;

import static org.hotverbs.driver.libfabric.state.Words.get;

import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.device.GidAddress;
import org.jspecify.annotations.Nullable;

/**
 * A domain on which a provider has reliable endpoints.
 *
 * @param provider as libfabric names it, with any layers, as in {@code tcp;ofi_rxm}
 * @param address its IP address, if it has one
 */
public record Offer(String provider, String fabric, String domain, @Nullable GidAddress address) {
  static Offer of(long info) {
    long fabric = get(info, Abi.INFO__FABRIC_ATTR);
    long source = get(info, Abi.INFO__SRC_ADDR);
    return new Offer(
        text(get(fabric, Abi.FABRIC_ATTR__PROV_NAME)),
        text(get(fabric, Abi.FABRIC_ATTR__NAME)),
        text(get(get(info, Abi.INFO__DOMAIN_ATTR), Abi.DOMAIN_ATTR__NAME)),
        source == 0 ? null : Names.ipAddressAt(source, Raw.getInt(info + Abi.INFO__ADDR_FORMAT)));
  }

  private static String text(long pointer) {
    return pointer == 0 ? "" : Raw.getString(pointer);
  }
}
