package org.hotverbs.discovery;

import java.net.InetAddress;
import java.util.Locale;
import java.util.Optional;
import org.hotverbs.rdma.device.GidAddress;
import oshi.hardware.HardwareAbstractionLayer;
import oshi.hardware.NetworkIF;
import oshi.nativefree.SystemInfo;

/** Facts about this host, from OSHI, which is loaded on first use. */
public final class Host {
  private Host() {}

  /** Returns the network interface that has an address. */
  public static Optional<String> interfaceWith(InetAddress address) {
    GidAddress wanted = GidAddress.of(address);
    return new SystemInfo()
        .getHardware().getNetworkIFs(true).stream()
            .filter(
                nic ->
                    nic.queryNetworkInterface()
                        .inetAddresses()
                        .map(GidAddress::of)
                        .anyMatch(wanted::equals))
            .map(NetworkIF::getName)
            .findFirst();
  }

  /** Returns one line on the kernel, processors and memory. */
  public static String summary() {
    HardwareAbstractionLayer hardware = new SystemInfo().getHardware();
    return String.format(
        Locale.ROOT,
        "Linux %s, %d x %s, %.0f GiB",
        System.getProperty("os.version"),
        hardware.getProcessor().getLogicalProcessorCount(),
        hardware.getProcessor().getProcessorIdentifier().getName().strip(),
        hardware.getMemory().getTotal() / (double) (1 << 30));
  }
}
