package org.hotverbs.rdma.device;

import org.jspecify.annotations.Nullable;

/**
 * The PCI function behind a device.
 *
 * @param address as in {@code 0000:82:00.0}
 * @param kernelDriver the kernel driver bound to the function, as in {@code mlx5_core}
 */
public record PciInfo(
    @Nullable String address, int vendorId, int deviceId, @Nullable String kernelDriver) {}
