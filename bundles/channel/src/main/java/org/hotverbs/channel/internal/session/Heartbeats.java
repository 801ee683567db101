package org.hotverbs.channel.internal.session;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.ConnectionParameters;

/**
 * Tells live peers from silent ones. The sessions between two endpoints form a group, in which any
 * frame or packet vouches for all, so that idle channels cost next to nothing.
 */
final class Heartbeats {
  private static final long MAX_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int BEATS_PER_TIMEOUT = 8;

  /**
   * Each session gets a heartbeat this often, which keeps it alive in firewalls and finds a reset.
   */
  private static final long ROUND_NANOS = TimeUnit.SECONDS.toNanos(60);

  /** The two ends' tokens, and which end this is, since one domain may have both. */
  record Key(long own, long peer, boolean dialled) {}

  private final DomainLoop loop;
  private final Map<Key, Group> groups = new HashMap<>();

  Heartbeats(DomainLoop loop) {
    this.loop = loop;
  }

  /** Adds a session to its group. */
  Group join(
      LinkedQueue.Node<Session> session,
      Key key,
      ConnectionParameters own,
      ConnectionParameters peer) {
    Group group = groups.computeIfAbsent(key, shared -> new Group(shared, own, peer));
    group.members.add(session);
    group.heard = true;
    if (!group.timer.hasTime()) {
      group.timer.scheduleAfter(group.interval);
    }
    return group;
  }

  final class Group {
    boolean heard;

    private final Key key;
    private final LinkedQueue<Session> members = new LinkedQueue<>();
    private final Task timer = new Task(loop, this::beat);
    private final long interval;
    private final long limit;

    /**
     * Counted in beats and not by the clock, so that a pause of this process is no peer's silence.
     */
    private long silence;

    private Group(Key key, ConnectionParameters own, ConnectionParameters peer) {
      this.key = key;
      limit = TimeUnit.MILLISECONDS.toNanos(own.timeoutMillis());
      interval =
          Math.min(
              MAX_INTERVAL_NANOS,
              Math.min(limit, TimeUnit.MILLISECONDS.toNanos(peer.timeoutMillis()))
                  / BEATS_PER_TIMEOUT);
    }

    void leave(LinkedQueue.Node<Session> session) {
      session.remove();
      if (members.isEmpty()) {
        timer.cancel();
        groups.remove(key, this);
      }
    }

    boolean isSilent() {
      return !heard && silence > 0;
    }

    /** One beat may be missed, as the two ends' clocks drift past each other. */
    boolean hasMissedBeats() {
      return !heard && silence > interval;
    }

    boolean isHalfWayToItsLimit() {
      return !heard && silence >= limit / 2;
    }

    private void beat() {
      silence = heard ? 0 : silence + interval;
      heard = false;
      if (silence >= limit) {
        members.toList().forEach(member -> member.peerFellSilent(silence));
        return;
      }
      timer.scheduleAfter(interval);
      long now = System.nanoTime();
      for (int left = members.size(); left > 0 && !members.isEmpty(); left--) {
        Objects.requireNonNull(members.rotate()).look(silence, now);
      }
      for (long left = 1 + members.size() * interval / ROUND_NANOS;
          left > 0 && !members.isEmpty();
          left--) {
        Objects.requireNonNull(members.rotate()).beat();
      }
    }
  }
}
