package org.hotverbs.channel.internal.wire;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * The optional end of a Hello or a Welcome, which older peers neither send nor read. An end uses a
 * feature only if the other has named it.
 *
 * @param heartbeatToken links that have the same two tokens share their heartbeats
 * @param dialled in a Hello, the address that the client connected to
 */
public record Extensions(int features, long heartbeatToken, @Nullable InetSocketAddress dialled) {
  public static final int SHARED_HEARTBEATS = 1;
  public static final int HALF_CLOSE = 2;
  public static final int CONFIRMED_WITHDRAWAL = 4;
  public static final int MOVED_LISTENER = 8;
  public static final int PROBES = 16;

  public static final int ALL =
      SHARED_HEARTBEATS | HALF_CLOSE | CONFIRMED_WITHDRAWAL | MOVED_LISTENER | PROBES;

  /** A Hello's wish: lend a software device on UDP port 4791, where a NIC can reach it. */
  public static final int WANTS_ROCE_PORT = 1 << 16;

  /** A Hello's wish: set up a link that only answers probes, and leave the channel's own alone. */
  public static final int WANTS_TRIAL = 1 << 17;

  public static final Extensions NONE = new Extensions(0, 0, null);

  public boolean has(int feature) {
    return (features & feature) != 0;
  }
}
