package org.hotverbs.tools.bench;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;
import org.jspecify.annotations.Nullable;

/** A channel on one device or on TCP, in a domain of its own. Its options are the defaults. */
final class ChannelTransport implements Transport {
  private final MessagePlan plan;
  private final Endpoint endpoint;
  private @Nullable Listener listener;

  ChannelTransport(Rdma rdma, String device, MessagePlan plan) {
    this.plan = plan;
    ChannelOptions.Builder options =
        plan.tcp()
            ? ChannelOptions.builder()
                .fabric(
                    FabricOptions.builder()
                        .upgrade(FabricOptions.Upgrade.NEVER)
                        .fallback(true)
                        .build())
            : ChannelOptions.builder().devices(device);
    if (plan.encrypted()) {
      options.secret("a benchmark has nothing to hide");
    }
    options.maxMessageBytes(Math.max(plan.size(), options.build().maxMessageBytes()));
    endpoint = Endpoint.open(rdma, options.build());
  }

  @Override
  public int listen(InetAddress address) {
    listener = endpoint.listen(new InetSocketAddress(address, 0));
    return listener.address().getPort();
  }

  @Override
  public Messenger accept() throws InterruptedException {
    return messenger(Objects.requireNonNull(listener, "not listening").accept(Spinner.PATIENCE));
  }

  @Override
  public Messenger connect(InetSocketAddress server) throws InterruptedException {
    return messenger(endpoint.connect(server));
  }

  private Messenger messenger(Channel channel) {
    return switch (plan.style()) {
      case BLOCKING -> new BlockingMessenger(channel, plan.size());
      case POLLING -> new PollingMessenger(channel, plan.size());
      case NOCOPY -> new NoCopyMessenger(channel, plan.size());
      case FUTURES -> new FutureMessenger(channel, plan.size());
    };
  }

  @Override
  public void close() {
    endpoint.close();
  }
}
