package org.hotverbs.channel.internal.socket;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.internal.session.Totals;
import org.jspecify.annotations.Nullable;

/** The open streams of the process, by their addresses. */
public final class Streams {
  /** No record, whose methods would cost a new JVM some milliseconds to link. */
  private static final class Ends {
    final InetSocketAddress local;
    final InetSocketAddress remote;

    Ends(InetSocketAddress local, InetSocketAddress remote) {
      this.local = local;
      this.remote = remote;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Ends ends && local.equals(ends.local) && remote.equals(ends.remote);
    }

    @Override
    public int hashCode() {
      return 31 * local.hashCode() + remote.hashCode();
    }
  }

  private static final Map<Ends, MovableStream> OPEN = new ConcurrentHashMap<>();

  private Streams() {}

  public static List<ChannelStatus> statuses() {
    return OPEN.values().stream().map(MovableStream::status).toList();
  }

  static void add(MovableStream stream) {
    OPEN.put(new Ends(stream.local, stream.remote), stream);
    Totals.OPEN.increment();
  }

  static void remove(MovableStream stream) {
    OPEN.remove(new Ends(stream.local, stream.remote), stream);
    Totals.OPEN.decrement();
  }

  /** Returns the stream that a server has accepted from a port of a client's address. */
  static @Nullable MovableStream accepted(InetSocketAddress server, InetAddress client, int port) {
    MovableStream stream = OPEN.get(new Ends(server, new InetSocketAddress(client, port)));
    return stream == null || stream.isClient ? null : stream;
  }
}
