package org.hotverbs.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import java.net.SocketAddress;

/**
 * Stands before Netty's own {@code Unsafe}, whose {@code bind}, {@code register} and {@code close}
 * must finish at once. A subclass puts them off until Hotverbs is ready, so that the loop never
 * waits.
 */
class ForwardingUnsafe implements Channel.Unsafe {
  private final Channel.Unsafe target;

  ForwardingUnsafe(Channel.Unsafe target) {
    this.target = target;
  }

  @Override
  @SuppressWarnings("deprecation")
  public RecvByteBufAllocator.Handle recvBufAllocHandle() {
    return target.recvBufAllocHandle();
  }

  @Override
  public SocketAddress localAddress() {
    return target.localAddress();
  }

  @Override
  public SocketAddress remoteAddress() {
    return target.remoteAddress();
  }

  @Override
  public void register(EventLoop loop, ChannelPromise promise) {
    target.register(loop, promise);
  }

  @Override
  public void bind(SocketAddress local, ChannelPromise promise) {
    target.bind(local, promise);
  }

  @Override
  public void connect(SocketAddress remote, SocketAddress local, ChannelPromise promise) {
    target.connect(remote, local, promise);
  }

  @Override
  public void disconnect(ChannelPromise promise) {
    target.disconnect(promise);
  }

  @Override
  public void close(ChannelPromise promise) {
    target.close(promise);
  }

  @Override
  public void closeForcibly() {
    target.closeForcibly();
  }

  @Override
  public void deregister(ChannelPromise promise) {
    target.deregister(promise);
  }

  @Override
  public void beginRead() {
    target.beginRead();
  }

  @Override
  public void write(Object message, ChannelPromise promise) {
    target.write(message, promise);
  }

  @Override
  public void flush() {
    target.flush();
  }

  @Override
  public ChannelPromise voidPromise() {
    return target.voidPromise();
  }

  @Override
  public ChannelOutboundBuffer outboundBuffer() {
    return target.outboundBuffer();
  }
}
