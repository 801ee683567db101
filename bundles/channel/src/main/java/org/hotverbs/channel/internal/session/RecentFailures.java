package org.hotverbs.channel.internal.session;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.ChannelStatus;

/** The last channels of the process that failed, since an operator comes after the fact. */
public final class RecentFailures {
  private static final int KEPT = 16;
  private static final long KEPT_NANOS = TimeUnit.MINUTES.toNanos(10);
  private static final Deque<Failure> LATEST = new ArrayDeque<>();

  private record Failure(ChannelStatus status, long time) {}

  private RecentFailures() {}

  public static synchronized List<ChannelStatus> list() {
    LATEST.removeIf(failure -> System.nanoTime() - failure.time > KEPT_NANOS);
    return LATEST.stream().map(Failure::status).toList();
  }

  static synchronized void add(ChannelStatus status) {
    if (LATEST.size() == KEPT) {
      LATEST.remove();
    }
    LATEST.add(new Failure(status, System.nanoTime()));
  }
}
