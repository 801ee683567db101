package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.jspecify.annotations.Nullable;

/**
 * Moves channels from software devices to a NIC, once that has passed several {@link Trial}s in a
 * row. An endpoint's channels to one listener share their trials. Used under the domain's lock.
 */
final class NicWatch {
  /** The first trial and the last are the endpoint's return delay apart. */
  private static final int TRIALS = 3;

  /** A move is a failover, so only as many go as can shake hands at once. */
  private static final int MOVES_AT_ONCE = DialQueues.MAX_HANDSHAKES;

  private static final long MOVE_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  private record Key(LocalEndpoint endpoint, InetSocketAddress listener) {}

  private final DomainLoop loop;
  private final Map<Key, Group> groups = new HashMap<>();

  NicWatch(DomainLoop loop) {
    this.loop = loop;
  }

  /** Adds a channel whose link has a software device at either end. */
  Group watch(Dialer channel, InetSocketAddress listener) {
    Group group = groups.computeIfAbsent(new Key(channel.endpoint, listener), Group::new);
    group.members.add(channel);
    return group;
  }

  /** Starts all counts anew, since a port that flaps can be up at each trial. */
  void portWentDown() {
    groups.values().forEach(group -> group.passed = 0);
  }

  final class Group {
    private final Key key;
    private final Set<Dialer> members = new LinkedHashSet<>();
    private final Queue<Dialer> toMove = new ArrayDeque<>(0);
    private final List<Dialer> moving = new ArrayList<>(0);
    private final Task timer = new Task(loop, this::step);
    private @Nullable Trial trial;
    private int passed;

    private Group(Key key) {
      this.key = key;
      awaitTrial();
    }

    void leave(Dialer channel) {
      members.remove(channel);
      if (members.isEmpty()) {
        groups.remove(key, this);
        timer.cancel();
        toMove.clear();
        if (trial != null) {
          trial.abandon();
        }
      }
    }

    private void step() {
      Dialer first = members.iterator().next();
      if (!toMove.isEmpty()) {
        moveSome();
      } else if (new LocalPorts(key.endpoint, first.connection.local().getAddress())
          .startsWithNic()) {
        trial = tryNics(first);
      } else {
        tried(false);
      }
    }

    private Trial tryNics(Dialer channel) {
      return new Trial(
          key.endpoint,
          new RouteSearch(key.endpoint, key.endpoint.options().connectTimeout(), true),
          new Trial.Owner() {
            @Override
            public ClientHandshake shakeHands(ClientHandshake.Owner owner, RouteSearch search)
                throws IOException {
              return channel.shakeHands(owner, ClientHandshake.Purpose.TRIAL, search);
            }

            @Override
            public void ended(@Nullable String obstacle) {
              tried(obstacle == null);
            }
          });
    }

    private void tried(boolean worked) {
      trial = null;
      passed = worked ? passed + 1 : 0;
      if (passed < TRIALS) {
        awaitTrial();
        return;
      }
      passed = 0;
      loop.log(
          Level.INFO,
          "a NIC reaches "
              + key.listener.getHostString()
              + " well, so channels move to it: channels="
              + members.size());
      toMove.addAll(members);
      moveSome();
    }

    private void moveSome() {
      moving.removeIf(channel -> channel.connection.state() != Channel.State.RESUMING);
      while (moving.size() < MOVES_AT_ONCE && !toMove.isEmpty()) {
        Dialer next = toMove.remove();
        if (members.contains(next)) {
          moving.add(next);
          next.connection.loseLink("it moves to a NIC");
        }
      }
      if (!toMove.isEmpty()) {
        timer.scheduleAfter(MOVE_POLL_NANOS);
      } else if (!members.isEmpty()) {
        moving.clear();
        awaitTrial();
      }
    }

    private void awaitTrial() {
      timer.scheduleAfter(key.endpoint.fabric().returnDelay().toNanos() / (TRIALS - 1));
    }
  }
}
