package org.hotverbs.ibverbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;
import org.junit.jupiter.api.Test;

class RouteTest {
  private static final GidAddress IPV4 = new GidAddress(0, 0xffff0a000001L);
  private static final GidAddress LINK_LOCAL = new GidAddress(0xfe80L << 48, 1);
  private static final GidAddress NONE = new GidAddress(0, 0);
  private static final Port ROCE = new Port(true, false, 0, 1024, 16, 1, 1 << 30);
  private static final Port INFINIBAND = new Port(false, false, 7, 4096, 16, 1, 1 << 30);
  private static final ConnectOptions DEFAULTS = ConnectOptions.builder().build();

  @Test
  void defaultsAreWhatBothEndsAllow() {
    assertEquals(new Route(true, 512, 4), route(ROCE, IPV4, peer(0, IPV4, 512, 7), DEFAULTS));
    assertEquals(new Route(true, 1024, 16), route(ROCE, IPV4, peer(0, IPV4, 4096, 128), DEFAULTS));
    assertEquals(1, route(ROCE, IPV4, peer(0, IPV4, 1024, 0), DEFAULTS).readDepth());
  }

  @Test
  void optionsOverrideTheDefaults() {
    assertEquals(
        new Route(true, 256, 2),
        route(
            ROCE,
            IPV4,
            peer(0, IPV4, 1024, 16),
            ConnectOptions.builder().mtu(256).readDepth(2).build()));
  }

  @Test
  void infinibandUsesGidsOnlyWhereLidsDoNotReach() {
    assertFalse(route(INFINIBAND, LINK_LOCAL, peer(9, LINK_LOCAL, 4096, 16), DEFAULTS).global());
    assertFalse(route(INFINIBAND, LINK_LOCAL, peer(9, NONE, 4096, 16), DEFAULTS).global());
    assertTrue(
        route(INFINIBAND, LINK_LOCAL, peer(9, new GidAddress(0xfec0L << 48, 2), 4096, 16), DEFAULTS)
            .global());
    assertTrue(
        route(
                new Port(false, true, 7, 4096, 16, 1, 1),
                LINK_LOCAL,
                peer(9, LINK_LOCAL, 4096, 16),
                DEFAULTS)
            .global());
  }

  @Test
  void aPeerOutOfReachIsRefusedWithTheReason() {
    assertRefused("unicast LID", INFINIBAND, peer(0, IPV4, 1024, 1), DEFAULTS);
    assertRefused("needs a GID", ROCE, peer(0, NONE, 1024, 1), DEFAULTS);
    assertRefused("lid=40000", ROCE, peer(40000, IPV4, 1024, 1), DEFAULTS);
    assertRefused("one family", ROCE, peer(0, LINK_LOCAL, 1024, 1), DEFAULTS);
    assertRefused(
        "portMtu=1024", ROCE, peer(0, IPV4, 4096, 1), ConnectOptions.builder().mtu(2048).build());
    assertRefused(
        "peerMtu=512", ROCE, peer(0, IPV4, 512, 1), ConnectOptions.builder().mtu(1024).build());
  }

  private static void assertRefused(
      String reason, Port port, VerbsEndpoint peer, ConnectOptions options) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> route(port, IPV4, peer, options))
            .getMessage();
    assertTrue(message.contains(reason), message);
  }

  private static VerbsEndpoint peer(int lid, GidAddress gid, int mtu, int readDepth) {
    return new VerbsEndpoint(lid, 18, 0, gid, mtu, readDepth);
  }

  private static Route route(
      Port port, GidAddress source, VerbsEndpoint peer, ConnectOptions options) {
    return Route.between(
        port,
        new VerbsEndpoint(port.lid(), 17, 0, source, port.mtu(), 16),
        peer,
        options,
        16,
        new Quirks() {});
  }
}
