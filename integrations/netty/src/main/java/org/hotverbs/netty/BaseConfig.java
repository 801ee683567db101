package org.hotverbs.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.RecvByteBufAllocator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Adds {@link OptionValues} to the options that every channel has. */
abstract class BaseConfig extends DefaultChannelConfig {
  final OptionValues values;

  private final Runnable stopReading;

  BaseConfig(
      Channel channel, RecvByteBufAllocator sizes, OptionValues values, Runnable stopReading) {
    super(channel, sizes);
    this.values = values;
    this.stopReading = stopReading;
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    return values.addTo(super.getOptions());
  }

  @Override
  public <T> @Nullable T getOption(ChannelOption<T> option) {
    return OptionValues.knows(option) ? values.find(option) : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    if (!OptionValues.knows(option)) {
      return super.setOption(option, value);
    }
    values.set(option, value);
    return true;
  }

  @Override
  protected void autoReadCleared() {
    if (!channel.isRegistered() || channel.eventLoop().inEventLoop()) {
      stopReading.run();
    } else {
      channel.eventLoop().execute(stopReading);
    }
  }
}
