package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.channel.internal.wire.Outlet;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** A domain's open rails. Used under its lock. */
final class Rails {
  private final Hub hub;
  private final List<Rail> open = new ArrayList<>();

  /** A closed rail's buffers, so that failing over neither waits for new ones nor piles them up. */
  private @Nullable ByteBuffer spare;

  Rails(Hub hub) {
    this.hub = hub;
  }

  Link newLink(Outlet outlet, ControlSocket socket) {
    hub.requireOpen();
    for (Rail rail : open) {
      if (rail.outlet.equals(outlet) && rail.hasRoom()) {
        try {
          return rail.add(socket);
        } catch (RdmaException e) {
          if (e.kind() != RdmaException.Kind.DEVICE_LOST) {
            throw e;
          }
          rail.close(e.getMessage()); // The name may be another device's by now.
          break;
        }
      }
    }
    return openRail(outlet).add(socket);
  }

  private Rail openRail(Outlet outlet) {
    ContextOptions.Builder options = ContextOptions.builder().port(outlet.port());
    if (outlet.fabric() == Outlet.Fabric.ROCE) {
      options.address(outlet.address());
    }
    RdmaContext context = hub.rdma.device(outlet.device()).open(options.build());
    try {
      Rail rail =
          new Rail(
              hub,
              outlet,
              context,
              spare != null ? spare : Registered.allocatePages(Rail.MEMORY_BYTES));
      spare = null;
      open.add(rail);
      rail.pump.start();
      return rail;
    } catch (RuntimeException e) {
      context.close();
      throw e;
    }
  }

  void forget(Rail rail) {
    open.remove(rail);
    spare = rail.packets;
  }

  // Indexed loops allocate nothing, and allow for a rail that closes meanwhile.
  void poll() {
    for (int i = 0; i < open.size(); i++) {
      open.get(i).pump.poll();
    }
  }

  void feedStarved() {
    for (int i = 0; i < open.size(); i++) {
      open.get(i).feedStarved();
    }
  }

  void takeOver() {
    open.forEach(rail -> rail.pump.takeOver());
  }

  /** Leaves ports that are down, without waiting for their queue pairs to run out of retries. */
  void checkPorts() {
    for (Rail rail : List.copyOf(open)) {
      if (rail.context.device().info().ports().stream()
          .noneMatch(port -> port.number() == rail.outlet.port() && port.isActive())) {
        rail.close("port " + rail.outlet.port() + " is down");
      }
    }
  }

  void close() {
    List.copyOf(open).forEach(rail -> rail.close("the domain was closed"));
  }
}
