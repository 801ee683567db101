package org.hotverbs.netty;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannelConfig;

/** The configuration of a connection. Most of it only narrows return types, as Netty requires. */
final class SocketConfig extends BaseConfig implements SocketChannelConfig {
  SocketConfig(Channel channel, OptionValues values, Runnable stopReading) {
    super(channel, new AdaptiveRecvByteBufAllocator(), values, stopReading);
  }

  @Override
  public boolean isTcpNoDelay() {
    return values.get(ChannelOption.TCP_NODELAY);
  }

  @Override
  public SocketConfig setTcpNoDelay(boolean value) {
    values.set(ChannelOption.TCP_NODELAY, value);
    return this;
  }

  @Override
  public int getSoLinger() {
    return values.get(ChannelOption.SO_LINGER);
  }

  @Override
  public SocketConfig setSoLinger(int value) {
    values.set(ChannelOption.SO_LINGER, value);
    return this;
  }

  @Override
  public int getSendBufferSize() {
    return values.get(ChannelOption.SO_SNDBUF);
  }

  @Override
  public SocketConfig setSendBufferSize(int value) {
    values.set(ChannelOption.SO_SNDBUF, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return values.get(ChannelOption.SO_RCVBUF);
  }

  @Override
  public SocketConfig setReceiveBufferSize(int value) {
    values.set(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public boolean isKeepAlive() {
    return values.get(ChannelOption.SO_KEEPALIVE);
  }

  @Override
  public SocketConfig setKeepAlive(boolean value) {
    values.set(ChannelOption.SO_KEEPALIVE, value);
    return this;
  }

  @Override
  public int getTrafficClass() {
    return values.get(ChannelOption.IP_TOS);
  }

  @Override
  public SocketConfig setTrafficClass(int value) {
    values.set(ChannelOption.IP_TOS, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return values.get(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public SocketConfig setReuseAddress(boolean value) {
    values.set(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public boolean isAllowHalfClosure() {
    return values.get(ChannelOption.ALLOW_HALF_CLOSURE);
  }

  @Override
  public SocketConfig setAllowHalfClosure(boolean value) {
    values.set(ChannelOption.ALLOW_HALF_CLOSURE, value);
    return this;
  }

  @Override
  public SocketConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
    return this; // The JDK's sockets ignore these too.
  }

  @Override
  public SocketConfig setConnectTimeoutMillis(int value) {
    super.setConnectTimeoutMillis(value);
    return this;
  }

  @Override
  @Deprecated
  public SocketConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public SocketConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public SocketConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    return this;
  }

  @Override
  public SocketConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public SocketConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public SocketConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public SocketConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  public SocketConfig setAutoClose(boolean value) {
    super.setAutoClose(value);
    return this;
  }
}
