package org.hotverbs.agent.internal.socket;

import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.IdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * The epoll instance of a selector or of a group of asynchronous channels. It adds the events of
 * listed sockets to the kernel's. One thread at a time waits in it. Its monitor is taken before a
 * stream's, and never while a lane is polled.
 */
public final class EpollSet {
  private static final int DELETE = 2;
  private static final int MODIFY = 3;
  private static final int ONE_SHOT = 1 << 30;
  private static final Lane[] NO_LANES = {};

  /** How often a set looks at its members when nothing can wake it. */
  private static final int DEAF_MILLIS = 1;

  private static final DescriptorTable<EpollSet> TABLE = new DescriptorTable<>();
  private static final Set<EpollSet> ALL = ConcurrentHashMap.newKeySet();

  /**
   * A socket's place in the set. It outlasts its interest, which servers often drop for one
   * request.
   */
  final class Member {
    private final Watched socket;
    private int interest;
    private int flags;
    private int inKernel;
    private @Nullable Lane lane;

    /** Where the current array has its event, if {@code round} is the current one. */
    private long event;

    private long round;

    /** Guarded by the doorbell. */
    boolean queued;

    private Member(Watched socket) {
      this.socket = socket;
    }

    EpollSet set() {
      return EpollSet.this;
    }

    void changed() {
      doorbell.add(this);
    }

    void leave() {
      synchronized (EpollSet.this) {
        members.remove(socket, this);
        socket.memberships.remove(this);
        interest = 0;
        setLane(null);
      }
    }

    private int tellKernel(int operation) {
      inKernel = socket.kernelEvents(interest);
      return Jdk.epollControl(epoll, operation, socket.number, inKernel | flags);
    }

    private void told(int events) {
      if (flags == ONE_SHOT && (events & interest) != 0) {
        interest = 0;
      }
    }

    private void setLane(@Nullable Lane next) {
      if (!Objects.equals(next, lane)) {
        if (lane != null) {
          laneUsers.compute(lane, (key, count) -> count == null || count == 1 ? null : count - 1);
        }
        if (next != null) {
          laneUsers.merge(next, 1, Integer::sum);
        }
        lane = next;
        lanes = laneUsers.keySet().toArray(NO_LANES);
      }
    }
  }

  final LaneClaim ownLane = new LaneClaim();

  private final int epoll;
  private final Doorbell doorbell = new Doorbell();
  private final IdleStrategy idle = new IdleStrategy(Sockets.settings().spinNanos());
  private final Map<Watched, Member> members = new HashMap<>();
  private final Map<Lane, Integer> laneUsers = new HashMap<>();

  // The interest in all descriptors, since a channel may be registered before it connects.
  private final BitSet reads = new BitSet();
  private final BitSet writes = new BitSet();

  private volatile Lane[] lanes = NO_LANES;

  // Used by the thread that waits.
  private final Tempo tempo = new Tempo(System.nanoTime());
  private Lane[] sleepsOn = NO_LANES;
  private long round;

  private EpollSet(int epoll) {
    this.epoll = epoll;
  }

  /** The first call comes from the constructor of the JDK's owner. */
  public static EpollSet of(int epoll) {
    EpollSet set = TABLE.get(epoll);
    if (set == null) {
      set = new EpollSet(epoll);
      TABLE.put(epoll, set);
      ALL.add(set);
    }
    return set;
  }

  /** Takes a descriptor that is about to be closed, which may be that of a set. */
  public static void closing(int fd) throws IOException {
    EpollSet set = TABLE.get(fd);
    if (set != null) {
      TABLE.put(fd, null);
      ALL.remove(set);
      set.close();
    }
  }

  static void findRegistrations(Watched socket) {
    for (EpollSet set : ALL) {
      set.findRegistration(socket);
    }
  }

  /** As {@code epoll_ctl}, and returns 0 or errno. */
  public synchronized int control(int operation, int fd, int events) {
    int interest = operation == DELETE ? 0 : events & (Jdk.IN | Jdk.OUT);
    int flags = events & ONE_SHOT;
    reads.set(fd, flags == 0 && (interest & Jdk.IN) != 0);
    writes.set(fd, flags == 0 && (interest & Jdk.OUT) != 0);
    Watched socket = Sockets.get(fd);
    if (socket == null) {
      return Jdk.epollControl(epoll, operation, fd, events);
    }
    Member member = member(socket);
    member.interest = interest;
    member.flags = flags;
    int error = member.tellKernel(operation);
    if ((socket.readyEvents() & interest) != 0 || !Objects.equals(socket.carrier(), member.lane)) {
      member.changed();
    }
    return error;
  }

  /** As {@code epoll_wait}. */
  public int await(long array, int most, int millis) throws IOException {
    endSleep();
    if (millis == 0) {
      int count = look(array, most);
      if (count == 0 && Jdk.isVirtual(Thread.currentThread())) {
        beginSleep(); // From JDK 24 on, it parks next, until the set has an event.
      }
      return count;
    }
    long start = System.nanoTime();
    boolean spins = lanes.length > 0 || (doorbell.isOpen() && tempo.pollsOnTcp(start));
    int count = spins ? spin(array, most, start) : doorbell.isQuiet() ? 0 : look(array, most);
    for (long left = millis; count == 0; ) {
      try {
        beginSleep();
        count = Jdk.epollWait(epoll, array, most, doorbell.isDeaf() ? DEAF_MILLIS : (int) left);
      } finally {
        endSleep();
      }
      count = count < 0 ? count : complete(array, count, most);
      long waited = System.nanoTime() - start;
      if (spins) {
        idle.slept(waited);
      }
      left = millis < 0 ? -1 : millis - TimeUnit.NANOSECONDS.toMillis(waited);
      if (millis > 0 && left <= 0) {
        break;
      }
    }
    return count;
  }

  private int spin(long array, int most, long start) throws IOException {
    int count = look(array, most);
    if (count != 0 || !idle.shouldSpin()) {
      return count;
    }
    long waited = 0;
    while (count == 0 && idle.mayGoOn(waited)) {
      IdleStrategy.pause(waited);
      count = look(array, most);
      waited = System.nanoTime() - start;
    }
    idle.spun(waited, count != 0);
    return count;
  }

  private int look(long array, int most) throws IOException {
    int count = Jdk.epollWait(epoll, array, doorbell.isQuiet() ? most : most / 2, 0);
    for (Lane lane : lanes) {
      lane.poll();
    }
    return complete(array, Math.max(0, count), most);
  }

  private void beginSleep() {
    doorbell.listen();
    sleepsOn = lanes;
    for (Lane lane : sleepsOn) {
      lane.addSleeper();
    }
  }

  private void endSleep() {
    doorbell.stopListening();
    for (Lane lane : sleepsOn) {
      lane.removeSleeper();
    }
    sleepsOn = NO_LANES;
  }

  /** Takes an array with the kernel's events, and returns how many it holds for the program. */
  private int complete(long array, int count, int most) {
    if (!doorbell.isOpen() || (count == 0 && doorbell.isQuiet())) {
      return count;
    }
    synchronized (this) {
      round++;
      long end = array;
      for (long at = array; at < array + (long) count * Jdk.EVENT_BYTES; at += Jdk.EVENT_BYTES) {
        end =
            fromKernel(Jdk.getInt(at + Jdk.EVENT_FD_AT), Jdk.getInt(at + Jdk.EVENT_FLAGS_AT), end);
      }
      long limit = array + (long) most * Jdk.EVENT_BYTES;
      for (int due = doorbell.size(); due > 0 && end < limit; due--) {
        end = examine(doorbell.next(), end);
      }
      return (int) (end - array) / Jdk.EVENT_BYTES;
    }
  }

  private long fromKernel(int fd, int events, long end) {
    Watched socket = Sockets.get(fd);
    Member member = socket == null ? null : members.get(socket);
    if (member == null) {
      return doorbell.is(fd) ? end : append(end, fd, events);
    }
    int left = member.socket.heard(events);
    if (left == 0) {
      if (member.flags == ONE_SHOT) {
        member.tellKernel(MODIFY);
      }
      return end;
    }
    member.round = round;
    member.event = end;
    member.told(left);
    return append(end, fd, left);
  }

  private long examine(Member member, long end) {
    Watched socket = member.socket;
    if (socket.isClosing()) {
      return end;
    }
    member.setLane(socket.carrier());
    if (member.interest != 0 && socket.kernelEvents(member.interest) != member.inKernel) {
      member.tellKernel(MODIFY);
    }
    int ready = socket.confirm(socket.readyEvents() & member.interest);
    if (ready == 0) {
      return end;
    }
    member.told(ready);
    member.changed(); // A selector tells of a state for as long as it lasts.
    if (member.round != round) {
      return append(end, socket.number, ready);
    }
    long flagsAt = member.event + Jdk.EVENT_FLAGS_AT;
    Jdk.putInt(flagsAt, Jdk.getInt(flagsAt) | ready);
    return end;
  }

  private static long append(long end, int fd, int events) {
    Jdk.putInt(end + Jdk.EVENT_FD_AT, fd);
    Jdk.putInt(end + Jdk.EVENT_FLAGS_AT, events);
    return end + Jdk.EVENT_BYTES;
  }

  private synchronized void findRegistration(Watched socket) {
    int interest =
        (reads.get(socket.number) ? Jdk.IN : 0) | (writes.get(socket.number) ? Jdk.OUT : 0);
    if (interest != 0) {
      Member member = member(socket);
      member.interest = interest;
      member.inKernel = interest;
    }
  }

  private Member member(Watched socket) {
    Member member = members.get(socket);
    if (member == null) {
      doorbell.open(epoll);
      member = new Member(socket);
      members.put(socket, member);
      socket.memberships.add(member);
      if (socket.isClosing()) {
        member.leave();
      }
    }
    return member;
  }

  private synchronized void close() throws IOException {
    List.copyOf(members.values()).forEach(Member::leave);
    reads.clear();
    writes.clear();
    endSleep();
    ownLane.release();
    doorbell.close();
  }
}
