package org.hotverbs.driver.urma;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.hotverbs.driver.urma.Records.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.LibraryUse;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;

/** Starts the library, and finds and measures a device. */
final class Devices {
  private static final int EEXIST = 17;
  private static final int PROBE_BYTES = 1024;
  private static final byte UNTOUCHED = (byte) 0xA5;

  private Devices() {}

  /** Returns a new {@link Root}. */
  static long open(Urma urma, Holdings holdings, DeviceInfo info) {
    LibraryUse use =
        LibraryUse.begin(
            urma.uninit,
            info.attributes().getOrDefault(DeviceInfo.FOLDER, info.name()),
            () -> start(urma));
    holdings.keep(use);
    long device = use.withOthers(folders -> find(urma, info.name(), folders));
    long root = holdings.allocate(Root.BYTES);
    Raw.putLong(root + Root.LIBRARY, urma.uninit);
    Raw.putLong(root + Root.DEVICE, device);
    try (Scratch attributes = new Scratch(PROBE_BYTES)) {
      query(urma, device, attributes.address());
      Raw.copy(
          attributes.address() + Abi.DeviceAttr.DEV_CAP, root + Root.CAP, Root.BYTES - Root.CAP);
    }
    return root;
  }

  private static boolean start(Urma urma) {
    int status = (int) urma.init.call(0);
    if (status != 0 && status != EEXIST) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "urma_init failed; it needs a provider in the folder 'urma' beside the library: status="
              + status);
    }
    return status == 0;
  }

  /** The only call that rescans, which frees every device that has left sysfs, open or not. */
  private static long find(Urma urma, String name, List<String> openFolders) {
    for (String folder : openFolders) {
      if (!Files.isDirectory(Path.of(folder))) {
        throw new RdmaException(
            RdmaException.Kind.UNAVAILABLE,
            "liburma would free a device that is gone but still open; try again once that is released: device="
                + folder);
      }
    }
    try (Scratch text = Scratch.of(name)) {
      long device = urma.getDeviceByName.call(text.address());
      if (device == 0) {
        throw new RdmaException(
            RdmaException.Kind.UNAVAILABLE,
            "liburma does not list " + name + ": install its provider, such as liburma-udma.so");
      }
      return device;
    }
  }

  /**
   * Queries the device, and refuses a library that writes more or less than its symbols promise.
   */
  private static void query(Urma urma, long device, long attributes) {
    byte[] pattern = new byte[PROBE_BYTES];
    Arrays.fill(pattern, UNTOUCHED);
    Raw.putBytes(attributes, pattern);
    Urma.check("query_device", urma.queryDevice.call(device, attributes));
    int end = PROBE_BYTES;
    while (end > 0 && Raw.getByte(attributes + end - 1) == UNTOUCHED) {
      end--;
    }
    int written = (end + Long.BYTES - 1) & -Long.BYTES;
    if (written != urma.generation.deviceAttrBytes) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "liburma has the symbols of UMDK "
              + urma.generation.release
              + " but other layouts; install a tagged release: device_attr="
              + written
              + " expected="
              + urma.generation.deviceAttrBytes);
    }
  }
}
