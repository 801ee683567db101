package org.hotverbs.agent.internal.socket;

import static java.lang.invoke.MethodType.methodType;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.function.BooleanSupplier;

/** The private methods of the JDK that the agent calls. No hook stands between. */
public final class Jdk {
  /** What the JDK's reads, writes and accepts return when they would wait. */
  public static final int UNAVAILABLE = -2;

  // The same for poll and epoll.
  public static final int IN = 1;
  public static final int OUT = 4;

  private static final boolean HAS_VIRTUAL_THREADS = Runtime.version().feature() >= 21;
  private static final Class<?> CHANNEL = type("SocketChannelImpl");
  private static final Class<FileDescriptor> FD = FileDescriptor.class;

  private static final MethodHandle NUMBER =
      service(
          "jdk.internal.access.SharedSecrets",
          "getJavaIOFileDescriptorAccess",
          "get",
          methodType(int.class, FD));
  private static final MethodHandle SET_NUMBER = method("IOUtil", "setfdVal", FD, int.class);
  private static final MethodHandle DESCRIPTOR = method("SocketChannelImpl", "getFD");
  private static final MethodHandle NEW_CHANNEL =
      constructor(
          "SocketChannelImpl",
          SelectorProvider.class,
          ProtocolFamily.class,
          FD,
          SocketAddress.class);
  private static final MethodHandle PARK = method("SelChImpl", "park", int.class);
  private static final MethodHandle SET_BLOCKING =
      method("IOUtil", "configureBlocking", FD, boolean.class);
  private static final MethodHandle ACCEPT =
      method("Net", "accept", FD, FD, InetSocketAddress[].class);
  private static final MethodHandle SHUTDOWN = method("Net", "shutdown", FD, int.class);
  private static final MethodHandle CLOSE =
      find(
          () ->
              lookupIn("FileDispatcherImpl")
                  .findStatic(
                      type("FileDispatcherImpl"), "closeIntFD", methodType(void.class, int.class)));
  private static final MethodHandle POLL = method("Net", "poll", FD, int.class, long.class);
  private static final MethodHandle THREAD = method("NativeThread", "current");
  private static final MethodHandle SIGNAL = method("NativeThread", "signal", long.class);
  private static final MethodHandle BORROW = method("Util", "getTemporaryDirectBuffer", int.class);
  private static final MethodHandle GIVE_BACK =
      method("Util", "releaseTemporaryDirectBuffer", ByteBuffer.class);
  private static final MethodHandle EPOLL_CONTROL =
      method("EPoll", "ctl", int.class, int.class, int.class, int.class);
  private static final MethodHandle EPOLL_WAIT =
      method("EPoll", "wait", int.class, long.class, int.class, int.class);
  private static final MethodHandle NEW_EVENT_FD = method("EventFD", "eventfd0");
  private static final MethodHandle RING = method("EventFD", "set0", int.class);
  private static final MethodHandle GET_INT =
      service("jdk.internal.misc.Unsafe", "getUnsafe", "getInt", methodType(int.class, long.class));
  private static final MethodHandle PUT_INT =
      service(
          "jdk.internal.misc.Unsafe",
          "getUnsafe",
          "putInt",
          methodType(void.class, long.class, int.class));
  private static final MethodHandle POLL_VIRTUAL =
      HAS_VIRTUAL_THREADS
          ? method("Poller", "poll", int.class, int.class, long.class, BooleanSupplier.class)
          : MethodHandles.empty(
              methodType(void.class, int.class, int.class, long.class, BooleanSupplier.class));
  private static final MethodHandle IS_VIRTUAL =
      HAS_VIRTUAL_THREADS
          ? find(
              () ->
                  MethodHandles.lookup()
                      .findVirtual(Thread.class, "isVirtual", methodType(boolean.class)))
          : MethodHandles.empty(methodType(boolean.class, Thread.class));

  /** The layout of {@code struct epoll_event}. */
  static final int EVENT_BYTES = constant("SIZEOF_EPOLLEVENT");

  static final int EVENT_FLAGS_AT = constant("OFFSETOF_EVENTS");
  static final int EVENT_FD_AT = constant("OFFSETOF_FD");

  private interface Search<T> {
    T run() throws Throwable;
  }

  private Jdk() {}

  /** Fails unless the JDK has all these methods. */
  public static void check() throws IllegalAccessException {
    MethodHandles.lookup().ensureInitialized(Jdk.class);
  }

  public static boolean isSocketChannel(Object channel) {
    return CHANNEL.isInstance(channel);
  }

  /** Returns a second channel on a connected socket, which does not block. */
  static SocketChannel channelOn(FileDescriptor fd, InetSocketAddress peer) throws IOException {
    ProtocolFamily family =
        peer.getAddress() instanceof Inet6Address
            ? StandardProtocolFamily.INET6
            : StandardProtocolFamily.INET;
    try {
      SocketChannel channel =
          (SocketChannel)
              (Object)
                  NEW_CHANNEL.invokeExact(
                      SelectorProvider.provider(), family, fd, (SocketAddress) peer);
      channel.configureBlocking(false);
      return channel;
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static int number(FileDescriptor fd) {
    try {
      return (int) NUMBER.invokeExact(fd);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static void setNumber(FileDescriptor fd, int number) {
    try {
      SET_NUMBER.invokeExact(fd, number);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  public static FileDescriptor descriptorOf(Object channel) {
    try {
      return (FileDescriptor) DESCRIPTOR.invokeExact(channel);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Waits as a blocking channel does, and so through the agent's hooks. */
  public static void park(Object channel, int event) throws IOException {
    try {
      PARK.invokeExact(channel, event);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static void setBlocking(FileDescriptor fd, boolean blocking) throws IOException {
    try {
      SET_BLOCKING.invokeExact(fd, blocking);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static int accept(FileDescriptor fd, FileDescriptor accepted, InetSocketAddress[] peer)
      throws IOException {
    try {
      return (int) ACCEPT.invokeExact(fd, accepted, peer);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static void shutdownInput(FileDescriptor fd) throws IOException {
    try {
      SHUTDOWN.invokeExact(fd, 0);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static void close(int fd) throws IOException {
    try {
      CLOSE.invokeExact(fd);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static int poll(FileDescriptor fd, int event, long millis) throws IOException {
    try {
      return (int) POLL.invokeExact(fd, event, millis);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  /** Parks a virtual thread, so an unpark ends it too. */
  static void pollVirtual(int fd, int event, long nanos, BooleanSupplier isOpen)
      throws IOException {
    try {
      POLL_VIRTUAL.invokeExact(fd, event, nanos, isOpen);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static boolean isVirtual(Thread thread) {
    try {
      return (boolean) IS_VIRTUAL.invokeExact(thread);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static long nativeThread() {
    try {
      return (long) THREAD.invokeExact();
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Ends the system call that a living thread waits in. */
  static void signal(long nativeThread) {
    try {
      SIGNAL.invokeExact(nativeThread);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static ByteBuffer borrowBuffer(int bytes) {
    try {
      return (ByteBuffer) BORROW.invokeExact(bytes);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static void giveBack(ByteBuffer buffer) {
    try {
      GIVE_BACK.invokeExact(buffer);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Returns 0 or errno. */
  static int epollControl(int epoll, int operation, int fd, int events) {
    try {
      return (int) EPOLL_CONTROL.invokeExact(epoll, operation, fd, events);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Returns a negative number after a signal. */
  static int epollWait(int epoll, long events, int most, int millis) throws IOException {
    try {
      return (int) EPOLL_WAIT.invokeExact(epoll, events, most, millis);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static int newEventFd() throws IOException {
    try {
      return (int) NEW_EVENT_FD.invokeExact();
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static int ring(int eventFd) throws IOException {
    try {
      return (int) RING.invokeExact(eventFd);
    } catch (Throwable e) {
      throw failure(e);
    }
  }

  static int getInt(long address) {
    try {
      return (int) GET_INT.invokeExact(address);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static void putInt(long address, int value) {
    try {
      PUT_INT.invokeExact(address, value);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Throws what is unchecked, and returns the rest. */
  static IOException failure(Throwable thrown) {
    if (thrown instanceof IOException failure) {
      return failure;
    }
    throw unchecked(thrown);
  }

  private static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException own ? own : new IllegalStateException(thrown);
  }

  private static Class<?> type(String name) {
    return find(() -> Class.forName("sun.nio.ch." + name, false, null));
  }

  /** A receiver is taken as an object. */
  private static MethodHandle method(String owner, String name, Class<?>... parameters) {
    return find(
        () -> {
          MethodHandle found =
              lookupIn(owner).unreflect(type(owner).getDeclaredMethod(name, parameters));
          return found.type().parameterCount() == parameters.length
              ? found
              : found.asType(found.type().changeParameterType(0, Object.class));
        });
  }

  private static MethodHandle constructor(String owner, Class<?>... parameters) {
    return find(
        () ->
            lookupIn(owner)
                .findConstructor(type(owner), methodType(void.class, parameters))
                .asType(methodType(Object.class, parameters)));
  }

  /** Returns a method of the one object that a static method gives. */
  private static MethodHandle service(String owner, String getter, String name, MethodType type) {
    return find(
        () -> {
          Method source = Class.forName(owner).getMethod(getter);
          return MethodHandles.lookup()
              .findVirtual(source.getReturnType(), name, type)
              .bindTo(source.invoke(null));
        });
  }

  private static int constant(String name) {
    return find(
        () ->
            (int) lookupIn("EPoll").findStaticGetter(type("EPoll"), name, int.class).invokeExact());
  }

  private static MethodHandles.Lookup lookupIn(String owner) throws IllegalAccessException {
    return MethodHandles.privateLookupIn(type(owner), MethodHandles.lookup());
  }

  private static <T> T find(Search<T> search) {
    try {
      return search.run();
    } catch (Throwable e) {
      throw new LinkageError("this JDK differs from what the agent knows: " + e, e);
    }
  }
}
