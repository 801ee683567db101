package org.hotverbs.rdma.device;

/**
 * A kind of PCI function that counts as a device.
 *
 * @param namePrefix such a device is named by this and its address, as in {@code
 *     ascend_0000:c1:00.0}
 */
public record PciMatch(int vendorId, int deviceId, String namePrefix) {
  public boolean matches(PciInfo function) {
    return function.vendorId() == vendorId && function.deviceId() == deviceId;
  }
}
