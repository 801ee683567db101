package org.hotverbs.manager.internal.lifecycle;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.PollWaiter;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.manager.internal.concurrent.Mailbox;
import org.hotverbs.manager.internal.concurrent.Waiters;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Status;

/**
 * Initialises, while the manager starts, what may otherwise be needed first when descriptors or
 * heap have run out. A class whose initialiser fails stays broken for the life of the JVM.
 */
final class Preload {
  private static final List<Class<?>> CLASSES =
      List.of(
          Errno.class,
          PollWaiter.class,
          Deadline.class,
          Gate.class,
          Mailbox.class,
          Waiters.class,
          Opcode.class,
          Status.class,
          QueuePair.State.class,
          RdmaException.class,
          RdmaException.Kind.class);

  private Preload() {}

  static void run() {
    try {
      for (Class<?> type : CLASSES) {
        MethodHandles.lookup().ensureInitialized(type);
      }
    } catch (IllegalAccessException impossible) {
      throw new LinkageError("the classes are public", impossible);
    }
    // The JDK opens files to initialise the time zones of log records, and its file channels.
    var unused = ZoneId.systemDefault().getRules();
    try {
      Files.newInputStream(Path.of("/dev/null")).close();
    } catch (IOException e) {
      Errno.throwIfExhausted("starting the device manager", e);
    }
  }
}
