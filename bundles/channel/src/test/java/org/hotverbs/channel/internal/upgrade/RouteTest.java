package org.hotverbs.channel.internal.upgrade;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.junit.jupiter.api.Test;

class RouteTest {
  private static PortAddress port(String name, PortAddress.Fabric fabric, String address)
      throws UnknownHostException {
    return new PortAddress(name, 1, fabric, InetAddress.getByName(address), name.equals("soft"));
  }

  @Test
  void routesStayOnOneFabricAndPreferOneSubnet() throws Exception {
    List<PortAddress> here =
        List.of(
            port("a", PortAddress.Fabric.ROCE, "10.0.2.1"),
            port("lo", PortAddress.Fabric.SOFTWARE, "127.0.0.1"));
    List<PortAddress> there =
        List.of(
            port("soft", PortAddress.Fabric.SOFTWARE, "10.0.2.3"),
            port("far", PortAddress.Fabric.ROCE, "10.0.1.2"),
            port("near", PortAddress.Fabric.ROCE, "10.0.2.2"),
            port("six", PortAddress.Fabric.ROCE, "fd00::1"),
            port("ib", PortAddress.Fabric.INFINIBAND, "fe80::1"),
            port("lo", PortAddress.Fabric.SOFTWARE, "127.0.0.1"));
    assertEquals(
        List.of("near", "far", "soft"),
        Route.between(here, there, false).stream().map(route -> route.there().device()).toList());
    assertEquals(
        List.of("near", "lo", "far", "soft"),
        Route.between(here, there, true).stream().map(route -> route.there().device()).toList());
  }

  @Test
  void everyAddressOfAPortIsTriedAndLinkLocalOnesLast() throws Exception {
    List<PortAddress> here =
        List.of(
            port("a", PortAddress.Fabric.ROCE, "fe80::1"),
            port("a", PortAddress.Fabric.ROCE, "10.0.1.1"),
            port("a", PortAddress.Fabric.ROCE, "10.0.2.1"),
            port("a", PortAddress.Fabric.ROCE, "fd00::1"));
    List<PortAddress> there =
        List.of(
            port("b", PortAddress.Fabric.ROCE, "fe80::2"),
            port("b", PortAddress.Fabric.ROCE, "10.0.2.2"));
    assertEquals(
        List.of(here.get(2), here.get(1), here.get(0)),
        Route.between(here, there, false).stream().map(Route::here).toList());
  }

  @Test
  void softwareLeavesTheHostOnlyIfAnEndHasNamedIt() throws Exception {
    List<PortAddress> here = List.of(port("a", PortAddress.Fabric.SOFTWARE, "10.0.2.1"));
    List<PortAddress> there =
        List.of(
            port("b", PortAddress.Fabric.SOFTWARE, "10.0.2.2"),
            port("nic", PortAddress.Fabric.ROCE, "10.0.2.2"),
            port("soft", PortAddress.Fabric.SOFTWARE, "10.0.2.2"));
    assertEquals(
        List.of(there.get(2)),
        Route.between(here, there, false).stream().map(Route::there).toList());
  }
}
