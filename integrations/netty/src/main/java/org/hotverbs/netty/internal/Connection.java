package org.hotverbs.netty.internal;

import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import java.util.Map;
import java.util.Optional;

/**
 * What carries a Netty channel's bytes. It is called on the channel's event loop, and never waits.
 */
public interface Connection {
  /**
   * The Netty channel. Its events are called on its loop, and never from within a call of its own.
   */
  interface Events {
    EventLoop loop();

    void readable();

    void writable();

    /** Something else has closed the connection. */
    void closed();
  }

  void start(Events events);

  /** Applies options of a TCP socket, if it has one. Any thread may call this. */
  default void setTcpOptions(Map<ChannelOption<?>, Object> options) {}

  ScatteringByteChannel input();

  GatheringByteChannel output();

  /** Asks to be told once when a read would find bytes, the end or a failure. */
  void watchReads();

  /** Asks to be told once when a write can go on, or would fail. */
  void watchWrites();

  /** Returns whether the peer is known to be gone, so that reads will come to an end. */
  boolean hasEnded();

  void shutdownOutput() throws IOException;

  /** Closes, and goes on delivering what was written. With a reset, the peer sees an error. */
  void close(boolean reset);

  InetSocketAddress localAddress();

  InetSocketAddress remoteAddress();

  Optional<String> device();
}
