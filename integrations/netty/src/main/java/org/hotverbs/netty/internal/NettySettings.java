package org.hotverbs.netty.internal;

import org.hotverbs.channel.socket.SystemSettings;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;

/** The operator's settings that several parts of the transport read. */
public final class NettySettings {
  private NettySettings() {}

  public static FabricOptions fabric() {
    Rdma service = RdmaService.get();
    return service != null ? service.fabric() : SystemSettings.fabric();
  }

  public static int spinMicros() {
    return SystemSettings.number("hotverbs.netty.spin.micros", 100, 0);
  }

  public static int warmUpMillis() {
    return SystemSettings.number("hotverbs.netty.warmup.millis", 15_000, 0);
  }
}
