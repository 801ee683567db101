package org.hotverbs.shell;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.hotverbs.discovery.Netdev;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/**
 * The JSON that scripts rely on. Each key is spelled out, so that renaming a field cannot change
 * it.
 */
final class Documents {
  private Documents() {}

  /** Makes an object from keys and values in turn. */
  static Map<String, @Nullable Object> object(@Nullable Object... keysAndValues) {
    Map<String, @Nullable Object> object = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      object.put(String.valueOf(keysAndValues[i]), keysAndValues[i + 1]);
    }
    return object;
  }

  static Object device(DeviceManager manager, DeviceStatus status, List<Netdev> netdevs) {
    DeviceInfo info = status.info();
    return object(
        "name",
        info.name(),
        "driver",
        status.driver(),
        "reason",
        status.reason(),
        "candidates",
        status.candidates(),
        "nodeGuid",
        info.nodeGuid(),
        "firmware",
        info.firmware(),
        "boardId",
        info.boardId(),
        "hcaType",
        info.hcaType(),
        "pciAddress",
        info.pci() == null ? null : info.pci().address(),
        "numaNode",
        info.numaNode(),
        "parent",
        info.attributes().get(DeviceInfo.PARENT),
        "udpPort",
        Optional.ofNullable(info.attributes().get(DeviceInfo.UDP_PORT))
            .map(Integer::valueOf)
            .orElse(null),
        "ports",
        info.ports().stream()
            .map(
                port ->
                    port(port, manager.counters(info, port), Netdev.of(port, netdevs).orElse(null)))
            .toList());
  }

  static Object driver(DriverStatus driver) {
    return object(
        "name",
        driver.name(),
        "version",
        driver.version(),
        "bundle",
        driver.bundle(),
        "devices",
        driver.devices(),
        "reason",
        driver.reason());
  }

  static Object resource(Resource resource) {
    return object(
        "device",
        resource.device(),
        "owner",
        resource.owner(),
        "context",
        resource.context(),
        "type",
        resource.type(),
        "number",
        resource.number(),
        "state",
        resource.state(),
        "size",
        resource.size(),
        "outstanding",
        resource.outstanding());
  }

  static Object event(DeviceEvent event) {
    return object(
        "time",
        event.time().toString(),
        "kind",
        event.kind(),
        "device",
        event.device(),
        "port",
        event.port() < 0 ? null : event.port(),
        "detail",
        event.detail());
  }

  /** Returns a rate that prints as 25 or 2.5. */
  static @Nullable BigDecimal rate(PortInfo port) {
    return port.rateGbps() == null
        ? null
        : new BigDecimal(BigDecimal.valueOf(port.rateGbps()).stripTrailingZeros().toPlainString());
  }

  private static Object port(PortInfo port, Map<String, Long> counters, @Nullable Netdev netdev) {
    Map<String, BigInteger> unsigned = new TreeMap<>();
    counters.forEach(
        (name, value) -> unsigned.put(name, new BigInteger(Long.toUnsignedString(value))));
    return object(
        "number",
        port.number(),
        "state",
        port.state() == PortInfo.State.UNKNOWN ? null : port.state(),
        "physicalState",
        port.physicalState(),
        "linkLayer",
        port.linkLayer(),
        "rateGbps",
        rate(port),
        "lid",
        port.lid(),
        "mtu",
        port.mtu(),
        "interface",
        netdev == null
            ? null
            : object(
                "name",
                netdev.name(),
                "mac",
                netdev.mac(),
                "mtu",
                netdev.mtu(),
                "megabitsPerSecond",
                netdev.megabitsPerSecond(),
                "state",
                netdev.state(),
                "drops",
                netdev.drops(),
                "errors",
                netdev.errors()),
        "defaultGid",
        port.defaultGid().map(Gid::index).orElse(null),
        "gids",
        port.gids().stream()
            .map(
                gid ->
                    object(
                        "index",
                        gid.index(),
                        "address",
                        gid.address().toString(),
                        "type",
                        gid.type(),
                        "netdev",
                        gid.netdev()))
            .toList(),
        "counters",
        unsigned);
  }
}
