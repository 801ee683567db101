package org.hotverbs.tools.conformance;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.hotverbs.discovery.Host;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.Memlock;
import org.jspecify.annotations.Nullable;

/**
 * What a bug report needs to know, under its JSON keys. It may be posted in public, so it has no
 * host or user name, address, GUID, path, setting or variable of the environment.
 */
public final class Facts {
  private static final Path PROCESS = Path.of("/proc/self");

  /** The file's name holds the version. libibverbs loads every provider, so those are left out. */
  private static final Pattern LIBRARY = Pattern.compile("lib(ibverbs|rdmacm|urma)\\.so.*");

  private Facts() {}

  public static Map<String, @Nullable Object> ofHost() throws IOException {
    Memlock memlock = Memlock.of(PROCESS);
    Map<String, @Nullable Object> facts = new LinkedHashMap<>();
    facts.put("hotverbs", Facts.class.getPackage().getImplementationVersion());
    facts.put("system", Host.summary());
    facts.put("architecture", System.getProperty("os.arch"));
    facts.put(
        "java",
        System.getProperty("java.vendor")
            + " "
            + System.getProperty("java.vm.name")
            + " "
            + Runtime.version());
    facts.put("memlock", memlock.bytes() == Long.MAX_VALUE ? "unlimited" : memlock.bytes() + " B");
    facts.put("capIpcLock", memlock.exempt());
    facts.put("libraries", libraries());
    return facts;
  }

  public static Map<String, @Nullable Object> of(DeviceManager manager, RdmaDevice device) {
    DeviceInfo info = device.info();
    PciInfo pci = info.pci();
    Capabilities limits = device.capabilities();
    Map<String, @Nullable Object> facts = new LinkedHashMap<>();
    facts.put("name", device.name());
    facts.put("driver", device.driver());
    facts.put(
        "driverVersion",
        manager.drivers().stream()
            .filter(driver -> driver.devices().contains(device.name()))
            .findFirst()
            .map(DriverStatus::version)
            .orElse(null));
    facts.put("firmware", info.firmware());
    facts.put("boardId", info.boardId());
    facts.put("hcaType", info.hcaType());
    facts.put(
        "pciId",
        pci == null
            ? null
            : String.format(Locale.ROOT, "%04x:%04x", pci.vendorId(), pci.deviceId()));
    facts.put("kernelDriver", pci == null ? null : pci.kernelDriver());
    facts.put("ports", info.ports().stream().map(Facts::describe).toList());
    facts.put("features", limits.features().stream().sorted().toList());
    facts.put("maxQueueDepth", limits.maxQueueDepth());
    facts.put("maxCompletions", limits.maxCompletions());
    facts.put("maxSegments", limits.maxSegments());
    facts.put("maxInlineBytes", limits.maxInlineBytes());
    facts.put("maxMessageBytes", limits.maxMessageBytes());
    facts.put("maxSendBytes", limits.maxSendBytes());
    facts.put("maxReadDepth", limits.maxReadDepth());
    return facts;
  }

  private static String describe(PortInfo port) {
    return port.number()
        + " "
        + port.state()
        + (port.linkLayer() == null ? "" : " " + port.linkLayer())
        + (port.rateGbps() == null ? "" : " " + port.rateGbps() + " Gbit/s")
        + (port.mtu() == null ? "" : " MTU " + port.mtu());
  }

  private static List<String> libraries() throws IOException {
    return Files.readAllLines(PROCESS.resolve("maps"), StandardCharsets.ISO_8859_1).stream()
        .map(line -> line.substring(line.lastIndexOf('/') + 1))
        .filter(LIBRARY.asMatchPredicate())
        .distinct()
        .sorted()
        .toList();
  }
}
