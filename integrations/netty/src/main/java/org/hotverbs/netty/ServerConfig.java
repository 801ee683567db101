package org.hotverbs.netty;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannelConfig;

/** The configuration of a server. Most of it only narrows return types, as Netty requires. */
final class ServerConfig extends BaseConfig implements ServerSocketChannelConfig {
  ServerConfig(Channel channel, Runnable stopReading) {
    super(channel, new ServerChannelRecvByteBufAllocator(), new OptionValues(), stopReading);
  }

  @Override
  public int getBacklog() {
    return values.get(ChannelOption.SO_BACKLOG);
  }

  @Override
  public ServerConfig setBacklog(int value) {
    values.set(ChannelOption.SO_BACKLOG, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return values.get(ChannelOption.SO_RCVBUF);
  }

  @Override
  public ServerConfig setReceiveBufferSize(int value) {
    values.set(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return values.get(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public ServerConfig setReuseAddress(boolean value) {
    values.set(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public ServerConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
    return this; // The JDK's sockets ignore these too.
  }

  @Override
  public ServerConfig setConnectTimeoutMillis(int value) {
    super.setConnectTimeoutMillis(value);
    return this;
  }

  @Override
  @Deprecated
  public ServerConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public ServerConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public ServerConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    return this;
  }

  @Override
  public ServerConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public ServerConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public ServerConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public ServerConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  public ServerConfig setWriteBufferHighWaterMark(int value) {
    super.setWriteBufferHighWaterMark(value);
    return this;
  }

  @Override
  public ServerConfig setWriteBufferLowWaterMark(int value) {
    super.setWriteBufferLowWaterMark(value);
    return this;
  }
}
