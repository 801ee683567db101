package org.hotverbs.transfer.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;
import org.hotverbs.transfer.TransferOptions;
import org.hotverbs.transfer.internal.wire.Checksum;
import org.hotverbs.transfer.internal.wire.Message;
import org.hotverbs.transfer.internal.wire.Messages;
import org.hotverbs.transfer.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * A channel and the threads that work for it. The first failure of any of them ends all, at both
 * sides. Thread-safe.
 */
final class Conversation {
  /** The channel notices a dead peer itself, and a live one may be busy with its disk for long. */
  static final Duration FOREVER = Duration.ofDays(36_500);

  /** Some of the work. */
  interface Task {
    void run() throws IOException, InterruptedException;
  }

  final Channel channel;

  private final boolean encrypted;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "hotverbs-transfer");
            thread.setDaemon(true);
            return thread;
          });
  private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();

  private volatile boolean aborted;

  private final ArrayDeque<AutoCloseable> resources = new ArrayDeque<>();

  Conversation(Channel channel) {
    this.channel = channel;
    encrypted = channel.status().encrypted();
  }

  static Endpoint endpoint(Rdma rdma, TransferOptions options) {
    ChannelOptions.Builder channels =
        ChannelOptions.builder()
            .secret(options.token().orElseThrow())
            .encryption(options.encrypted())
            .timeout(options.timeout())
            .fabric(options.fabric())
            .maxMessageBytes(Messages.MAX_BYTES);
    options.device().ifPresent(name -> channels.devices(rdma.device(name).name()));
    return Endpoint.open(rdma, channels.build());
  }

  /**
   * Runs the main task on this thread, and says the last words if all went well and has been tidied
   * up. On return the channel is closed, and no other task is running.
   */
  void lead(Task main, Message... lastWords) throws IOException, InterruptedException {
    try {
      main.run();
    } catch (IOException | InterruptedException | RuntimeException | Error e) {
      // An interrupt can also surface as a file that was closed.
      if (Thread.interrupted() || e instanceof InterruptedException) {
        fail(new IOException("it was interrupted", e));
        throw new InterruptedException();
      }
      fail(e);
    } finally {
      stopThreads();
      closeResources();
    }
    IOException first = failure.get();
    if (first != null) {
      throw first;
    }
    try (channel) {
      for (Message word : lastWords) {
        say(word);
      }
    } catch (RdmaException peerLeftFirst) {
      // All is on disk, and a sender that missed the last word fails by itself.
    }
  }

  /** Has the leading thread close something once no task can use it, newest first. */
  void afterwards(AutoCloseable resource) {
    resources.push(resource);
  }

  /** Runs a task on a thread of its own; the protocol's limits bound their number. */
  void start(Task task) {
    start(task, () -> {});
  }

  /** As {@link #start(Task)}; {@code then} runs once the task's failure, if any, has been noted. */
  void start(Task task, Runnable then) {
    threads.execute(
        () -> {
          try {
            task.run();
          } catch (IOException | InterruptedException | RuntimeException | Error e) {
            fail(e);
          } finally {
            then.run();
          }
        });
  }

  /** Returns what is to go on from a checksum. Encryption has a stronger check of its own. */
  Checksum carryOn(Checksum sum) {
    return encrypted ? sum.countingOn() : sum;
  }

  void say(Message message) throws InterruptedException {
    channel.send(Messages.write(message), FOREVER);
  }

  Message hear() throws IOException, InterruptedException {
    ByteBuffer bytes = channel.receive(FOREVER);
    if (bytes == null) {
      throw new IOException("the peer left before the transfer was complete");
    }
    return Messages.read(bytes);
  }

  static <T> T expect(Class<T> type, Object message) throws Violation {
    if (!type.isInstance(message)) {
      throw unexpected(message);
    }
    return type.cast(message);
  }

  static Violation unexpected(Object message) {
    return new Violation("it is out of turn: " + message);
  }

  /** Waits for heap if it must: without the abort, the other threads would wait for good. */
  private void fail(Throwable cause) {
    while (true) {
      try {
        noteAndAbort(cause);
        return;
      } catch (OutOfMemoryError e) {
        Threads.pauseBeforeRetry();
      }
    }
  }

  private void noteAndAbort(Throwable cause) {
    IOException error =
        cause instanceof IOException known
            ? known
            : new IOException(
                cause instanceof RdmaException ? cause.getMessage() : cause.toString(), cause);
    failure.compareAndSet(null, error);
    if (!aborted) {
      channel.abort(String.valueOf(Objects.requireNonNull(failure.get()).getMessage()));
      aborted = true;
    }
  }

  private void closeResources() {
    for (AutoCloseable resource : resources) {
      try {
        resource.close();
      } catch (Exception e) {
        fail(e);
      }
    }
  }

  /**
   * Waits without a limit: a thread may be in fsync, and must not outlive the lock on the folder.
   */
  private void stopThreads() {
    threads.shutdownNow();
    boolean interrupted = false;
    while (!threads.isTerminated()) {
      try {
        threads.awaitTermination(1, TimeUnit.DAYS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
