package org.hotverbs.itest.netty;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.List;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Lets the suite run only where loopback is the whole network, and starts Hotverbs before it. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Isolated implements BeforeAllCallback {
  private static final ExtensionContext.Namespace OWN =
      ExtensionContext.Namespace.create(Isolated.class);

  @Override
  public void beforeAll(ExtensionContext context) throws Exception {
    assertEquals(
        List.of("lo"),
        NetworkInterface.networkInterfaces().map(NetworkInterface::getName).toList(),
        "the suite binds wildcards and dials a foreign address; run it with -Pnetty-suite");
    context.getRoot().getStore(OWN).getOrComputeIfAbsent("server", unused -> keepStarted());
  }

  /** Some tests allow themselves less time than a cold start takes on a busy host. */
  private static AutoCloseable keepStarted() {
    return Bootstraps.server()
            .childHandler(new ChannelInboundHandlerAdapter())
            .bind(InetAddress.getLoopbackAddress(), 0)
            .syncUninterruptibly()
            .channel()
        ::close;
  }
}
