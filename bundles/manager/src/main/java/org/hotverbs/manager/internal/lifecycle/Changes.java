package org.hotverbs.manager.internal.lifecycle;

import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;

/** Turns two descriptions of one device into events. */
final class Changes {
  private Changes() {}

  static void report(DeviceInfo before, DeviceInfo after, EventLog events) {
    String name = after.name();
    if (!before.name().equals(name)) {
      events.add(DeviceEvent.Kind.RENAMED, name, "was " + before.name());
    }
    for (PortInfo now : after.ports()) {
      before.port(now.number()).ifPresent(was -> report(name, was, now, events));
    }
  }

  private static void report(String device, PortInfo was, PortInfo now, EventLog events) {
    if (was.isActive() != now.isActive()) {
      events.add(
          now.isActive() ? DeviceEvent.Kind.PORT_UP : DeviceEvent.Kind.PORT_DOWN,
          device,
          now.number(),
          "the port is " + now.state());
    }
    if (was.mtu() != null && now.mtu() != null && !was.mtu().equals(now.mtu())) {
      events.add(
          DeviceEvent.Kind.MTU_CHANGED,
          device,
          now.number(),
          "the MTU went from " + was.mtu() + " to " + now.mtu());
    }
    if (!was.gids().equals(now.gids())) {
      events.add(
          DeviceEvent.Kind.GIDS_CHANGED,
          device,
          now.number(),
          "the GIDs are now "
              + now.gids().stream().map(gid -> gid.index() + "=" + gid.address()).toList());
    }
  }
}
