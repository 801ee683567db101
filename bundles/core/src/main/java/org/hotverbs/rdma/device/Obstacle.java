package org.hotverbs.rdma.device;

import java.util.Objects;
import java.util.Optional;

/** What stands in a port's way, and the command or step that removes it. */
public record Obstacle(String problem, String fix) {
  /** Returns why a port cannot reach other hosts, if its description shows that. */
  public static Optional<Obstacle> of(DeviceInfo device, PortInfo port) {
    String name = "port " + port.number() + " of " + device.name();
    boolean ethernet = "Ethernet".equals(port.linkLayer());
    // The name goes into a command that someone will paste.
    String netdev =
        port.gids().stream()
            .map(Gid::netdev)
            .filter(Objects::nonNull)
            .findFirst()
            .or(() -> Optional.ofNullable(device.attributes().get(DeviceInfo.PARENT)))
            .filter(text -> text.matches("[\\w.@:-]+"))
            .orElse("INTERFACE");
    if (!ethernet
        && (port.state() == PortInfo.State.INIT || port.state() == PortInfo.State.ARMED)) {
      return Optional.of(
          new Obstacle(
              name + " is down: it has a link, but no subnet manager has set it up",
              "run 'systemctl start opensm' on one host of the fabric"));
    } else if (!port.isActive() && device.subsystem() == DeviceInfo.Subsystem.PCI) {
      // An accelerator's port is no interface of this host.
      return Optional.of(
          new Obstacle(
              name + " is down",
              "look at its link with the device's own tool, as in 'hccn_tool -i 0 -link -g' for an Ascend, and check the cable and the switch"));
    } else if (!port.isActive()) {
      return Optional.of(
          new Obstacle(
              name + " is down (" + port.state() + ")",
              (ethernet ? "run 'ip link set " + netdev + " up'" : "run 'ibstat' to see its link")
                  + ", and check the cable and the switch"));
    } else if (ethernet && port.gids().stream().allMatch(gid -> gid.address().isLinkLocal())) {
      return Optional.of(
          new Obstacle(
              name
                  + (port.gids().isEmpty() ? " has no GID" : " has only link-local GIDs")
                  + ", so peers cannot reach it by an IP address",
              "run 'ip address add ADDRESS/PREFIX dev " + netdev + "'"));
    }
    return Optional.empty();
  }

  @Override
  public String toString() {
    return problem + "; " + fix;
  }
}
