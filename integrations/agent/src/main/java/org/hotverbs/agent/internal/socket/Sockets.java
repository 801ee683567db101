package org.hotverbs.agent.internal.socket;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.spi.SelectorProvider;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.channel.socket.SharedRdma;
import org.jspecify.annotations.Nullable;

/** The program's sockets that the settings list. */
public final class Sockets {
  private static final String EPOLL_PROVIDER = "sun.nio.ch.EPollSelectorProvider";

  private static final DescriptorTable<Watched> TABLE = new DescriptorTable<>();

  /** Those that were bound to a listed port, and may yet listen. */
  private static final Set<FileDescriptor> BOUND =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private static final AtomicBoolean WARNED = new AtomicBoolean();
  private static volatile @Nullable Settings settings;

  private Sockets() {}

  public static void start(Settings given) {
    SharedRdma.hold();
    settings = given;
  }

  public static boolean isStarted() {
    return settings != null;
  }

  static Settings settings() {
    return Objects.requireNonNull(settings);
  }

  public static @Nullable Watched get(int number) {
    return TABLE.get(number);
  }

  /** Returns null for a stream's own channel, which has the program's number in another object. */
  public static @Nullable Watched get(FileDescriptor fd) {
    Watched known = isStarted() ? TABLE.get(Jdk.number(fd)) : null;
    return known != null && known.fd.equals(fd) ? known : null;
  }

  public static @Nullable Connection connection(FileDescriptor fd) {
    return get(fd) instanceof Connection connection ? connection : null;
  }

  public static void bound(FileDescriptor fd, int port) {
    if (isStarted() && settings().ports().covers(port) && mayTake()) {
      BOUND.add(fd);
    }
  }

  public static void listening(FileDescriptor fd) throws IOException {
    if (BOUND.remove(fd)) {
      Jdk.setBlocking(fd, false);
      add(new Listener(fd));
    }
  }

  public static void connecting(FileDescriptor fd, InetSocketAddress server) {
    if (isStarted() && settings().lists(server) && mayTake()) {
      add(new Connection(fd, server));
    }
  }

  /** Lets go of a descriptor, and returns whether nobody holds it any more. */
  public static boolean release(FileDescriptor fd) {
    Watched known = isStarted() ? TABLE.get(Jdk.number(fd)) : null;
    if (known == null) {
      return true;
    }
    boolean isLast = known.release(fd);
    if (isLast) {
      TABLE.put(known.number, null);
    }
    return isLast;
  }

  static void addAccepted(Connection connection) {
    TABLE.put(connection.number, connection);
  }

  private static void add(Watched socket) {
    TABLE.put(socket.number, socket);
    EpollSet.findRegistrations(socket);
  }

  /** Hotverbs' own sockets are never taken, and none are if selectors would not see them. */
  private static boolean mayTake() {
    String provider = SelectorProvider.provider().getClass().getName();
    if (!provider.equals(EPOLL_PROVIDER) && !WARNED.getAndSet(true)) {
      System.err.println(
          "hotverbs-agent: all connections stay on TCP: it needs the JDK's usual selectors, not "
              + provider);
    }
    return provider.equals(EPOLL_PROVIDER)
        && !Thread.currentThread().getName().startsWith("hotverbs-");
  }
}
