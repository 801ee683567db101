package org.hotverbs.channel.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.hotverbs.channel.internal.wire.Outlet;
import org.junit.jupiter.api.Test;

class RouteTest {
  private static Outlet outlet(String name, Outlet.Fabric fabric, String address)
      throws UnknownHostException {
    return new Outlet(name, 1, fabric, InetAddress.getByName(address));
  }

  @Test
  void routesStayOnOneFabricAndPreferOneSubnet() throws Exception {
    List<Outlet> here =
        List.of(
            outlet("a", Outlet.Fabric.ROCE, "10.0.2.1"),
            outlet("lo", Outlet.Fabric.SOFTWARE, "127.0.0.1"));
    List<Outlet> there =
        List.of(
            outlet("soft", Outlet.Fabric.SOFTWARE, "10.0.2.3"),
            outlet("far", Outlet.Fabric.ROCE, "10.0.1.2"),
            outlet("near", Outlet.Fabric.ROCE, "10.0.2.2"),
            outlet("six", Outlet.Fabric.ROCE, "fd00::1"),
            outlet("ib", Outlet.Fabric.INFINIBAND, "fe80::1"),
            outlet("lo", Outlet.Fabric.SOFTWARE, "127.0.0.1"));
    assertEquals(
        List.of("near", "far", "soft"),
        Route.between(here, there, false).stream().map(route -> route.there().device()).toList());
    assertEquals(
        List.of("near", "far", "lo", "soft"),
        Route.between(here, there, true).stream().map(route -> route.there().device()).toList());
  }
}
