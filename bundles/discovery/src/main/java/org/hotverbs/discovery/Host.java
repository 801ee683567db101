package org.hotverbs.discovery;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.hotverbs.ffi.Errno;
import org.hotverbs.rdma.device.GidAddress;
import oshi.hardware.HardwareAbstractionLayer;
import oshi.hardware.NetworkIF;
import oshi.nativefree.SystemInfo;

/** Facts about this host. */
public final class Host {
  private Host() {}

  /** Returns the network interface that has an address. */
  public static Optional<String> interfaceWith(InetAddress address) {
    GidAddress wanted = GidAddress.of(address);
    try {
      return NetworkInterface.networkInterfaces()
          .filter(nic -> nic.inetAddresses().map(GidAddress::of).anyMatch(wanted::equals))
          .map(NetworkInterface::getName)
          .findFirst();
    } catch (SocketException noInterfaces) {
      Errno.throwIfExhausted("listing the network interfaces", noInterfaces);
      return Optional.empty();
    }
  }

  /**
   * Returns one line on the kernel, processors and memory. The processor's model and the memory
   * come from OSHI, and are left out where that optional library is missing.
   */
  public static String summary() {
    String kernel = "Linux " + System.getProperty("os.version") + ", ";
    try {
      return kernel + Oshi.hardware();
    } catch (NoClassDefFoundError withoutOshi) {
      return kernel
          + Runtime.getRuntime().availableProcessors()
          + " x "
          + System.getProperty("os.arch");
    }
  }

  /** Returns the network interfaces that have an address, or none where OSHI is missing. */
  public static List<Netdev> netdevs() {
    try {
      return Oshi.netdevs();
    } catch (NoClassDefFoundError withoutOshi) {
      return List.of();
    }
  }

  /** A class of its own, so that {@link Host} links without OSHI. */
  private static final class Oshi {
    static List<Netdev> netdevs() {
      return new SystemInfo()
          .getHardware().getNetworkIFs(true).stream()
              .map(Oshi::describe)
              .sorted(Comparator.comparing(Netdev::name))
              .toList();
    }

    private static Netdev describe(NetworkIF nic) {
      return new Netdev(
          nic.getName(),
          nic.getMacaddr().contains(":") ? nic.getMacaddr() : null,
          nic.getMTU(),
          nic.getSpeed() > 0 ? nic.getSpeed() / 1_000_000 : null,
          nic.getIfOperStatus().name().toLowerCase(Locale.ROOT).replace("_", ""),
          nic.getInDrops(),
          nic.getInErrors() + nic.getOutErrors());
    }

    static String hardware() {
      HardwareAbstractionLayer hardware = new SystemInfo().getHardware();
      return String.format(
          Locale.ROOT,
          "%d x %s, %.0f GiB",
          hardware.getProcessor().getLogicalProcessorCount(),
          hardware.getProcessor().getProcessorIdentifier().getName().strip(),
          hardware.getMemory().getTotal() / (double) (1 << 30));
    }
  }
}
