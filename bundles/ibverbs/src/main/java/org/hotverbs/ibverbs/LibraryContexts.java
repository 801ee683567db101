package org.hotverbs.ibverbs;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.ibverbs.abi.IbvContext;
import org.hotverbs.ibverbs.abi.IbvDevice;
import org.hotverbs.spi.Threads;

/**
 * Makes librdmacm let go of devices that are being removed. It opens a context of its own on each
 * device that it meets and offers no call to close one, while the kernel holds a removal up until
 * all are closed. They outlive sessions and managers, so a thread watches for as long as there are
 * any.
 *
 * <p>Hold this object's monitor around a call in which the library may open or close a context.
 */
final class LibraryContexts {
  private static final System.Logger LOG = System.getLogger(LibraryContexts.class.getName());
  // sysfs sends no notice of a removal, and the kernel's other signs need an id or a manager.
  private static final long LOOK_EVERY_MILLIS = 200;
  private static final String LOOK_FAILED = "cannot release a removed device yet";
  private static final int O_CLOEXEC = 0x80000;

  /** A context and its device's node in sysfs, whose name a later device may get. */
  private record Opened(Path node, String identity, int commands, int events) {
    boolean isRemoved() {
      return identity.isEmpty() || !identity.equals(identityOf(node));
    }

    boolean isStillOpen() {
      try {
        return Files.readSymbolicLink(Path.of("/proc/self/fd/" + commands))
            .toString()
            .endsWith("/" + node.getFileName() + " (deleted)");
      } catch (IOException closed) {
        return false;
      }
    }
  }

  private final CallSite getDevices;
  private final CallSite freeDevices;
  private final Set<Opened> opened = new HashSet<>();
  private final Runnable look = this::releaseRemoved;
  private boolean watching;

  LibraryContexts(CallSite getDevices, CallSite freeDevices) {
    this.getDevices = getDevices;
    this.freeDevices = freeDevices;
  }

  /** Notes an {@code ibv_context} of the library's; 0 is none. */
  synchronized void note(long context) {
    if (context == 0) {
      return;
    }
    Path node =
        Path.of(Raw.getString(Raw.getLong(context + IbvContext.DEVICE) + IbvDevice.DEV_PATH));
    opened.add(
        new Opened(
            node,
            identityOf(node),
            Raw.getInt(context + IbvContext.CMD_FD),
            Raw.getInt(context + IbvContext.ASYNC_FD)));
    if (!watching) {
      Threads.daemon("rdma-cm-devices", this::watch).start();
      watching = true;
    }
  }

  private synchronized void watch() {
    try {
      while (!opened.isEmpty()) {
        wait(LOOK_EVERY_MILLIS);
        Threads.attempt(LOG, LOOK_FAILED, look);
      }
    } catch (InterruptedException e) {
      LOG.log(Level.WARNING, "interrupted: librdmacm may now hold up the removal of a device");
    } finally {
      watching = false;
    }
  }

  private void releaseRemoved() {
    List<Opened> removed = opened.stream().filter(Opened::isRemoved).toList();
    if (!removed.isEmpty() && !rescan()) {
      removed.stream().filter(Opened::isStillOpen).forEach(LibraryContexts::sever);
    }
    // Only now, so that a failure leaves them for the next look.
    removed.forEach(opened::remove);
  }

  /**
   * Has the library close each removed device with its last id. It opens all the others meanwhile.
   * Returns false if no device is left, in which case it gives up before closing anything.
   */
  private boolean rescan() {
    long list = getDevices.call(0);
    if (list == 0) {
      return false;
    }
    for (long entry = list; Raw.getLong(entry) != 0; entry += Long.BYTES) {
      note(Raw.getLong(entry));
    }
    freeDevices.call(list);
    return true;
  }

  /** Closes a context's files, but keeps their descriptors taken for the library to close later. */
  private static void sever(Opened context) {
    SharedLibrary libc = SharedLibrary.libc();
    try (Scratch path = Scratch.of("/dev/null")) {
      int nothing = libc.function("open").system(path.address(), O_CLOEXEC, 0);
      if (nothing == -Errno.EMFILE || nothing == -Errno.ENFILE) {
        throw Errno.failure("opening /dev/null", nothing);
      }
      if (nothing < 0) {
        LOG.log(Level.WARNING, "cannot release " + context.node() + ": " + Errno.describe(nothing));
        return;
      }
      libc.function("dup3").call(nothing, context.events(), O_CLOEXEC);
      libc.function("dup3").call(nothing, context.commands(), O_CLOEXEC);
      libc.function("close").call(nothing);
    }
  }

  private static String identityOf(Path node) {
    try {
      return String.valueOf(Files.readAttributes(node, BasicFileAttributes.class).fileKey());
    } catch (IOException gone) {
      return "";
    }
  }
}
