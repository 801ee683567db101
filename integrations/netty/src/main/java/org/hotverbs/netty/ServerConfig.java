package org.hotverbs.netty;

import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.nio.NioChannelOption;
import java.net.ServerSocket;
import java.util.Map;
import org.hotverbs.netty.internal.Loops;
import org.jspecify.annotations.Nullable;

/** A server's options: those of its socket, and ours. */
final class ServerConfig extends DefaultServerSocketChannelConfig {
  final OptionValues values;

  private final HotverbsServerSocketChannel owner;
  private final ChannelConfig nio;

  ServerConfig(
      HotverbsServerSocketChannel owner,
      ServerSocket socket,
      ChannelConfig nio,
      OptionValues values) {
    super(owner, socket);
    this.owner = owner;
    this.nio = nio;
    this.values = values;
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    return values.addTo(super.getOptions());
  }

  @Override
  public <T> @Nullable T getOption(ChannelOption<T> option) {
    if (option instanceof NioChannelOption) {
      return nio.getOption(option);
    }
    return OptionValues.knows(option) ? values.find(option) : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    if (!OptionValues.knows(option)) {
      return option instanceof NioChannelOption
          ? nio.setOption(option, value)
          : super.setOption(option, value);
    }
    values.set(option, value);
    return true;
  }

  @Override
  protected void autoReadCleared() {
    if (channel.isRegistered()) {
      Loops.run(channel.eventLoop(), owner::cancelRead);
    }
  }
}
