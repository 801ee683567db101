package org.hotverbs.tools.bench;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/**
 * The rounds of a {@link MessagePlan}, at either end. All styles and the socket share this code.
 */
final class MessageTraffic {
  private static final int CONFIRMATION_BYTES = 1;
  // Reading the clock for each small message would lower their rate.
  private static final int SMALL_BYTES = 8192;
  private static final int SMALL_SENDS_FOR_EACH_TIMED = 100;

  /** Round trips, or the time that a send took. */
  final Timings times = new Timings();

  private final Messenger messenger;
  private final int size;
  private final boolean pingPong;
  private final long pauseNanos;

  MessageTraffic(MessagePlan plan, Messenger messenger) {
    this.messenger = messenger;
    size = plan.size();
    pauseNanos = plan.pause().toNanos();
    pingPong = plan.measure() == Plan.Measure.LAT;
  }

  /** Returns the messages in one of {@link #times}. */
  int legs() {
    return pingPong ? 2 : 1;
  }

  /** Plays the client's part, and returns the nanoseconds until the server had it all. */
  long drive(int messages) throws IOException, InterruptedException {
    long start = System.nanoTime();
    if (pauseNanos > 0) {
      for (int i = 0; i < messages; i++) {
        LockSupport.parkNanos(pauseNanos);
        ping(1);
      }
    } else if (pingPong) {
      ping(messages);
    } else {
      stream(messages);
    }
    return System.nanoTime() - start;
  }

  /** Plays the server's part. */
  void serve(int messages) throws IOException, InterruptedException {
    for (int i = 0; i < messages; i++) {
      receive(size);
      if (pingPong) {
        messenger.send(size);
      }
      Spinner.requireNoInterrupt();
    }
    if (!pingPong) {
      messenger.send(CONFIRMATION_BYTES);
    }
  }

  private void ping(int messages) throws IOException, InterruptedException {
    long sentAt = System.nanoTime();
    messenger.send(size);
    for (int left = messages - 1; left >= 0; left--) {
      receive(size);
      long now = System.nanoTime();
      if (left > 0) {
        messenger.send(size);
      }
      times.record(now - sentAt); // Only now, while the next message is under way.
      sentAt = now;
      Spinner.requireNoInterrupt();
    }
  }

  private void stream(int messages) throws IOException, InterruptedException {
    for (int i = 0; i < messages; i++) {
      if (size > SMALL_BYTES || i % SMALL_SENDS_FOR_EACH_TIMED == 0) {
        long start = System.nanoTime();
        messenger.send(size);
        times.record(System.nanoTime() - start);
        Spinner.requireNoInterrupt();
      } else {
        messenger.send(size);
      }
    }
    receive(CONFIRMATION_BYTES);
  }

  private void receive(int expected) throws IOException, InterruptedException {
    int length = messenger.receive(expected);
    if (length < 0) {
      throw AddressExchange.hungUp();
    }
    if (length != expected) {
      throw new IOException(
          "a message has the wrong length: length=" + length + " expected=" + expected);
    }
  }
}
