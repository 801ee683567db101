package org.hotverbs.shell;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.hotverbs.discovery.Host;
import org.hotverbs.discovery.Netdev;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Lists devices with their ports and drivers. For one device, adds its network interfaces, GIDs and counters.")
final class DevicesCommand extends RdmaCommand {
  @Parameters(arity = "0..1", paramLabel = "NAME", description = "Show only this device.")
  @Nullable String name;

  private record Row(DeviceStatus device, Optional<PortInfo> port) {}

  @Override
  void run(DeviceManager manager, Output output) {
    List<DeviceStatus> devices = name == null ? manager.statuses() : List.of(manager.status(name));
    List<Netdev> netdevs = name == null ? List.of() : Host.netdevs();
    output.result(
        devices.stream().map(device -> Documents.device(manager, device, netdevs)).toList(),
        () -> {
          summarize(devices, output);
          if (name != null) {
            detail(manager, devices.get(0), netdevs, output);
          }
        });
  }

  static void summarize(List<DeviceStatus> devices, Output output) {
    List<Row> rows =
        devices.stream()
            .flatMap(
                device ->
                    device.info().ports().isEmpty()
                        ? Stream.of(new Row(device, Optional.empty()))
                        : device.info().ports().stream()
                            .map(port -> new Row(device, Optional.of(port))))
            .toList();
    output.table(
        "DEVICE DRIVER PORT STATE LINK GBIT/S MTU ADDRESS",
        rows,
        row ->
            Arrays.asList(
                row.device().info().name(),
                row.device().driver(),
                row.port().map(PortInfo::number).orElse(null),
                row.port().map(PortInfo::state).orElse(null),
                row.port().map(PortInfo::linkLayer).orElse(null),
                row.port().map(Documents::rate).orElse(null),
                row.port().map(PortInfo::mtu).orElse(null),
                row.port()
                    .flatMap(PortInfo::defaultGid)
                    .map(gid -> address(row.device().info(), gid.address()))
                    .orElse(null)));
    devices.stream()
        .filter(device -> device.reason() != null)
        .forEach(
            device -> output.line(device.info().name() + " has no driver: " + device.reason()));
  }

  private static String address(DeviceInfo device, GidAddress gid) {
    String host = gid.isIpv4() ? gid.toInetAddress().getHostAddress() : gid.toString();
    String udpPort = device.attributes().get(DeviceInfo.UDP_PORT);
    return udpPort == null ? host : (gid.isIpv4() ? host : "[" + host + "]") + ":" + udpPort;
  }

  private static void detail(
      DeviceManager manager, DeviceStatus device, List<Netdev> netdevs, Output output) {
    DeviceInfo info = device.info();
    output.line("");
    output.table(
        "GUID FIRMWARE BOARD PCI NUMA CANDIDATES",
        List.of(info),
        only ->
            Arrays.asList(
                info.nodeGuid(),
                info.firmware(),
                info.boardId(),
                info.pci() == null ? null : info.pci().address(),
                info.numaNode(),
                device.candidates().isEmpty() ? null : String.join(",", device.candidates())));
    for (PortInfo port : info.ports()) {
      Netdev.of(port, netdevs)
          .ifPresent(
              netdev -> {
                output.line("");
                output.table(
                    "PORT NETDEV MAC MTU MBIT/S STATE DROPS ERRORS",
                    List.of(netdev),
                    it ->
                        Arrays.asList(
                            port.number(),
                            it.name(),
                            it.mac(),
                            it.mtu(),
                            it.megabitsPerSecond(),
                            it.state(),
                            it.drops(),
                            it.errors()));
              });
      output.line("");
      output.table(
          "PORT GID ADDRESS TYPE NETDEV",
          port.gids(),
          gid ->
              Arrays.asList(port.number(), gid.index(), gid.address(), gid.type(), gid.netdev()));
      output.line("");
      output.table(
          "PORT COUNTER VALUE",
          List.copyOf(manager.counters(info, port).entrySet()),
          counter ->
              List.of(port.number(), counter.getKey(), Long.toUnsignedString(counter.getValue())));
    }
  }
}
