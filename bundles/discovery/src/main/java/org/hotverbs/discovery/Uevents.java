package org.hotverbs.discovery;

import java.nio.charset.StandardCharsets;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/**
 * Hears from the kernel that RDMA devices came, went or were renamed, or that a network interface
 * changed. It says only that something happened: sysfs is the truth, so a lost or forged message
 * costs at most a scan. Thread-safe.
 */
public final class Uevents implements AutoCloseable {
  private static final int AF_NETLINK = 16;
  private static final int SOCK_DGRAM_CLOEXEC = 2 | 0x80000;
  private static final int NETLINK_ROUTE = 0;
  private static final int NETLINK_KOBJECT_UEVENT = 15;
  private static final int KERNEL_GROUP = 1;
  private static final int LINK_GROUP = 1;
  private static final int SOCKADDR_NL_GROUPS = 8;
  private static final int SOCKADDR_NL_BYTES = 12;
  private static final int ENOBUFS = 105;
  private static final int MAX_MESSAGE_BYTES = 8192;

  // A removal is announced for infiniband_verbs first, and for infiniband only once we have let go.
  private static final Pattern RDMA_SUBSYSTEM =
      Pattern.compile("\0SUBSYSTEM=(infiniband|infiniband_verbs|ubcore|uburma)\0");

  private final CallSite recv = SharedLibrary.libc().function("recv");
  private final Holdings holdings = Holdings.create();
  private final Predicate<byte[]> matters;
  private final Runnable onChange;
  private final long message;
  private final int socket;
  private boolean closed;
  // A field, since a drain that runs out of memory is run again.
  private boolean changed;

  private Uevents(int protocol, int group, Predicate<byte[]> matters, Runnable onChange) {
    this.matters = matters;
    this.onChange = onChange;
    try {
      SharedLibrary libc = SharedLibrary.libc();
      socket =
          holdings.holdDescriptor(
              Errno.check(
                  "opening a netlink socket",
                  libc.function("socket").system(AF_NETLINK, SOCK_DGRAM_CLOEXEC, protocol)));
      long address = holdings.allocate(SOCKADDR_NL_BYTES);
      Raw.putShort(address, AF_NETLINK);
      Raw.putInt(address + SOCKADDR_NL_GROUPS, group);
      Errno.check(
          "subscribing to uevents",
          libc.function("bind").system(socket, address, SOCKADDR_NL_BYTES));
      message = holdings.allocate(MAX_MESSAGE_BYTES);
      holdings.watch(socket);
    } catch (RuntimeException | Error e) {
      holdings.close();
      throw e;
    }
  }

  /**
   * Starts listening. The callback must be quick.
   *
   * @throws RdmaException if this process may not use netlink
   */
  public static Uevents listen(Runnable onChange) {
    Uevents uevents =
        new Uevents(NETLINK_KOBJECT_UEVENT, KERNEL_GROUP, Uevents::concernsRdma, onChange);
    uevents.drain();
    return uevents;
  }

  /** As {@link #listen}, for any change of any network interface, such as of its MTU. */
  public static Uevents listenToInterfaces(Runnable onChange) {
    Uevents uevents = new Uevents(NETLINK_ROUTE, LINK_GROUP, any -> true, onChange);
    uevents.drain();
    return uevents;
  }

  @Override
  public synchronized void close() {
    closed = true;
    holdings.close();
  }

  static boolean concernsRdma(byte[] uevent) {
    return RDMA_SUBSYSTEM.matcher(new String(uevent, StandardCharsets.ISO_8859_1)).find();
  }

  private synchronized void drain() {
    if (closed) {
      return;
    }
    int length;
    while ((length = recv.system(socket, message, MAX_MESSAGE_BYTES)) >= 0 || length == -ENOBUFS) {
      if (!changed) {
        changed = true; // It stays so if the test throws.
        changed = length == -ENOBUFS || matters.test(Raw.getBytes(message, length));
      }
    }
    Poller.whenReadable(socket, this::drain);
    if (changed) {
      onChange.run();
      changed = false;
    }
  }
}
