package org.hotverbs.netty;

import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.channel.socket.nio.NioChannelOption;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.netty.internal.Loops;
import org.jspecify.annotations.Nullable;

/** A connection's options: those of its socket, and ours. */
final class SocketConfig extends DefaultSocketChannelConfig {
  final OptionValues values;

  private final HotverbsSocketChannel owner;
  private final ChannelConfig nio;
  private volatile int linger = -1;

  SocketConfig(HotverbsSocketChannel owner, Socket socket, ChannelConfig nio, OptionValues values) {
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
  public int getSoLinger() {
    return linger;
  }

  /** A stream that has moved sets the socket's own value, and must know what to put back. */
  @Override
  public SocketChannelConfig setSoLinger(int seconds) {
    SocketStream stream = owner.stream();
    try {
      if (stream == null) {
        super.setSoLinger(seconds);
      } else {
        stream.setLinger(seconds);
      }
    } catch (IOException e) {
      throw new ChannelException(e);
    }
    linger = Math.max(-1, seconds);
    return this;
  }

  @Override
  protected void autoReadCleared() {
    if (channel.isRegistered()) {
      Loops.run(channel.eventLoop(), owner::cancelRead);
    }
  }
}
