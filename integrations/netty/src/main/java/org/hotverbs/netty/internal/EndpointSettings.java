package org.hotverbs.netty.internal;

import java.time.Duration;
import java.util.List;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;

/** What channels of one event loop must have in common to share an endpoint. */
public record EndpointSettings(
    @Nullable Rdma rdma,
    int connectMillis,
    int greetingMillis,
    int silenceMillis,
    int creditBytes,
    @Nullable String secret,
    List<String> devices,
    FabricOptions fabric) {

  private static final int DEFAULT_CREDIT = ChannelOptions.builder().build().creditBytes();

  /** Returns whether a peer on this host may send its long writes as large messages. */
  boolean invitesLargeMessages() {
    return creditBytes >= DEFAULT_CREDIT;
  }

  /** Lowers the default credit just enough to get only small messages. A chosen one is kept. */
  EndpointSettings preferringSmallMessages() {
    int credit = creditBytes == DEFAULT_CREDIT ? creditBytes - (8 << 10) : creditBytes;
    return new EndpointSettings(
        rdma, connectMillis, greetingMillis, silenceMillis, credit, secret, devices, fabric);
  }

  /** Throws if a value is out of range. */
  public ChannelOptions.Builder options() {
    ChannelOptions.Builder options =
        ChannelOptions.builder()
            .timeout(Duration.ofMillis(silenceMillis))
            .connectTimeout(Duration.ofMillis(connectMillis))
            .greetingTimeout(Duration.ofMillis(greetingMillis))
            .devices(devices.toArray(String[]::new))
            .fabric(fabric);
    if (creditBytes != DEFAULT_CREDIT) {
      options.creditBytes(creditBytes);
    }
    return secret == null ? options : options.secret(secret);
  }
}
