package org.hotverbs.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import org.junit.jupiter.api.Test;

class NettyFitTest {
  @Test
  void releasesThatDoNotFitAreNamedWithTheFix() {
    assertEquals(
        "grpc-netty is 1.85.1 and grpc-core is 1.75.0; give them one release, as grpc-bom does",
        NettyFit.misfit("1.85.1", "1.75.0"));
    assertEquals("gRPC is 1.59.1; use 1.60 or later", NettyFit.misfit("1.59.1", "1.59.1"));
  }

  @Test
  void patchesAndFatJarsFit() {
    assertNull(NettyFit.misfit("1.60.0", "1.60.2"));
    assertNull(NettyFit.misfit(null, null));
    assertNull(NettyFit.misfit("3.2-app", "3.2-app"));
  }
}
