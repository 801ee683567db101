package org.hotverbs.netty;

import io.netty.channel.ChannelOption;
import java.util.List;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;

/**
 * The options of this transport. They are read when a channel binds, connects or is accepted. An
 * accepted channel starts with its server's values, and cannot change {@link #SECRET}, {@link
 * #ENCRYPTION} or {@link #TCP_FALLBACK}.
 */
public final class HotverbsChannelOption {
  /**
   * Whether the peer may be a plain TCP program. With false, it must show that it is Hotverbs
   * before any byte is delivered. The default is the system property {@code
   * hotverbs.netty.tcp.fallback}, or true.
   */
  public static final ChannelOption<Boolean> TCP_FALLBACK = named("TCP_FALLBACK");

  /**
   * How long a peer that is asked has to show that it is Hotverbs. The default is the system
   * property {@code hotverbs.netty.greeting.millis}, or 2,000.
   */
  public static final ChannelOption<Integer> GREETING_TIMEOUT_MILLIS =
      named("GREETING_TIMEOUT_MILLIS");

  /**
   * How long the peer may be paused or out of reach before the connection goes back to TCP. The
   * default is the system property {@code hotverbs.netty.silence.millis}, or 30,000.
   */
  public static final ChannelOption<Integer> SILENCE_TIMEOUT_MILLIS =
      named("SILENCE_TIMEOUT_MILLIS");

  /** How far the peer may write ahead of this end's reads after a move; 256 KiB unless set. */
  public static final ChannelOption<Integer> CREDIT_BYTES = named("CREDIT_BYTES");

  /**
   * Text that both ends must know, which also encrypts. It cannot be combined with {@link
   * #TCP_FALLBACK}.
   */
  public static final ChannelOption<String> SECRET = named("SECRET");

  /**
   * With false at both ends, a {@link #SECRET} is only proven, and the bytes cross in the clear.
   */
  public static final ChannelOption<Boolean> ENCRYPTION = named("ENCRYPTION");

  /**
   * The names of the devices to use, best first. A client that names any connects only if it can
   * move.
   */
  public static final ChannelOption<List<String>> DEVICES = named("DEVICES");

  /** The traffic class, MTU and the like; the operator's settings unless set. */
  public static final ChannelOption<FabricOptions> FABRIC = named("FABRIC");

  /** A device manager of the program's own, which it also closes. Unless set, one is opened. */
  public static final ChannelOption<Rdma> RDMA = named("RDMA");

  private HotverbsChannelOption() {}

  private static <T> ChannelOption<T> named(String name) {
    return ChannelOption.valueOf(HotverbsChannelOption.class, name);
  }
}
