package org.hotverbs.agent;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** A call on a thread of its own. */
final class Task<T> {
  private static final Set<String> WAITS =
      Set.of("poll", "wait", "park", "parkNanos", "read0", "write0", "accept", "writev0");

  final Thread thread;
  private final CompletableFuture<T> result = new CompletableFuture<>();

  private Task(boolean virtual, Callable<T> call) throws ReflectiveOperationException {
    Runnable body =
        () -> {
          try {
            result.complete(call.call());
          } catch (Throwable e) {
            result.completeExceptionally(e);
          }
        };
    if (virtual) {
      assumeTrue(Runtime.version().feature() >= 21, "this JDK has no virtual threads");
      thread =
          (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
    } else {
      thread = new Thread(body);
      thread.setDaemon(true);
      thread.start();
    }
  }

  static <T> Task<T> start(Callable<T> call) throws ReflectiveOperationException {
    return new Task<>(false, call);
  }

  static <T> Task<T> start(boolean virtual, Callable<T> call) throws ReflectiveOperationException {
    return new Task<>(virtual, call);
  }

  /** Returns once the call sleeps, and uses no processor time. */
  Task<T> asleep() {
    AtomicLong used = new AtomicLong();
    await()
        .pollInterval(Duration.ofMillis(5))
        .during(Duration.ofMillis(30))
        .until(
            () -> {
              long now = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId());
              return used.getAndSet(now) == now
                  && Stream.of(thread.getStackTrace())
                      .limit(1)
                      .anyMatch(top -> WAITS.contains(top.getMethodName()));
            });
    return this;
  }

  T get() throws Exception {
    return result.get(30, TimeUnit.SECONDS);
  }

  Throwable failure() {
    return assertThrows(ExecutionException.class, this::get).getCause();
  }
}
