package org.hotverbs.benchmarks.scale;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Endpoint;

/**
 * Channels to an {@link EchoServer}. Each step ends in time, drops the channels that have not
 * echoed a message unchanged by then, and returns how many did.
 */
@SuppressWarnings({"SystemOut", "FutureReturnValueIgnored"})
final class EchoClients {
  private static final Duration STEP_LIMIT = Duration.ofSeconds(60);
  private static final int CONNECTS_UNDER_WAY = 64;
  private static final int MESSAGE_BYTES = 64;

  private final Endpoint endpoint;
  private final List<Channel> channels = new ArrayList<>();
  private final AtomicLong messages = new AtomicLong();

  EchoClients(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  /** Adds channels to those that are open. */
  int connect(int port, int count) throws InterruptedException {
    long deadline = System.nanoTime() + STEP_LIMIT.toNanos();
    Semaphore slots = new Semaphore(CONNECTS_UNDER_WAY);
    List<CompletableFuture<Channel>> attempts = new ArrayList<>();
    while (attempts.size() < count
        && System.nanoTime() - deadline < 0
        && slots.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
      attempts.add(
          endpoint
              .connectAsync("127.0.0.1", port)
              .thenCompose(this::echo)
              .whenComplete((channel, failure) -> slots.release()));
    }
    return keep(attempts, count, deadline);
  }

  /** Checks the channels after the removal of their device. */
  int checkResumed() throws InterruptedException {
    return onEach(channel -> echo(channel).thenApply(EchoClients::requireResumed));
  }

  /** Keeps one message under way on every channel. */
  int keepBusy(Duration time) throws InterruptedException {
    long end = System.nanoTime() + time.toNanos();
    return onEach(
        channel -> {
          CompletableFuture<Channel> finished = new CompletableFuture<>();
          echoUntil(end, channel, finished);
          return finished;
        });
  }

  private void echoUntil(long end, Channel channel, CompletableFuture<Channel> finished) {
    echo(channel)
        .whenComplete(
            (same, failure) -> {
              if (failure != null) {
                finished.completeExceptionally(failure);
              } else if (System.nanoTime() - end < 0) {
                echoUntil(end, channel, finished);
              } else {
                finished.complete(channel);
              }
            });
  }

  private CompletableFuture<Channel> echo(Channel channel) {
    ByteBuffer message = ByteBuffer.allocate(MESSAGE_BYTES);
    long number = messages.incrementAndGet();
    for (int at = 0; at < MESSAGE_BYTES; at += Long.BYTES) {
      message.putLong(at, number);
    }
    return CompletableFuture.completedFuture(channel)
        // In a stage, so that a call that throws loses only this channel.
        .thenCompose(same -> channel.sendAsync(message.duplicate(), STEP_LIMIT))
        .thenCompose(sent -> channel.receiveAsync(STEP_LIMIT))
        .thenApply(
            answer -> {
              if (!message.equals(answer)) {
                throw new IllegalStateException("the echo of message " + number + " differs");
              }
              return channel;
            });
  }

  private static Channel requireResumed(Channel channel) {
    if (channel.failovers() == 0) {
      throw new IllegalStateException("no failover took place: device=" + channel.device());
    }
    return channel;
  }

  private int onEach(Function<Channel, CompletableFuture<Channel>> step)
      throws InterruptedException {
    long deadline = System.nanoTime() + STEP_LIMIT.toNanos();
    List<CompletableFuture<Channel>> attempts = channels.stream().map(step).toList();
    channels.clear();
    return keep(attempts, attempts.size(), deadline);
  }

  private int keep(List<CompletableFuture<Channel>> attempts, int wanted, long deadline)
      throws InterruptedException {
    int kept = 0;
    Throwable firstFailure = null;
    for (CompletableFuture<Channel> attempt : attempts) {
      try {
        channels.add(attempt.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS));
        kept++;
      } catch (ExecutionException e) {
        firstFailure = Objects.requireNonNullElse(firstFailure, e);
      } catch (TimeoutException late) {
        // It counts as lost.
      }
    }
    if (kept < wanted) {
      System.out.printf(
          "lost %d of %d channels: %s%n",
          wanted - kept,
          wanted,
          firstFailure == null
              ? "no echo within " + STEP_LIMIT.toSeconds() + " s"
              : firstFailure.getMessage());
    }
    return kept;
  }
}
