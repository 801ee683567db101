package org.hotverbs.manager.internal.handles;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.manager.internal.concurrent.Mailbox;
import org.hotverbs.manager.internal.concurrent.Waiters;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.jspecify.annotations.Nullable;

/** The application's completion queue: it matches what the driver reports against the ledgers. */
final class CompletionQueueHandle extends Child implements CompletionQueue {
  /** How often a device that cannot notify is polled for those who wait. */
  private static final Duration POLL_INTERVAL = Duration.ofMillis(1);

  /** What {@link #beginSleep} returns in place of a descriptor when there is no need to sleep. */
  private static final int READY = Integer.MIN_VALUE;

  final Gate gate;

  /** Null unless the context overcommits. */
  final @Nullable CompletionCredits credits;

  // Inside the gate.
  final Backlog backlog = new Backlog();
  private final Collector collector = new Collector();
  // Under the control lock.
  private final Set<Child> users = new LinkedHashSet<>();
  private int reserved;

  private final int capacity;
  private final Queue<QueuePairHandle> toStop = new ConcurrentLinkedQueue<>();
  private volatile boolean hasQueuesToStop;
  private final Waiters waiters = new Waiters();
  private final AtomicBoolean wakeupPending = new AtomicBoolean();
  private final Runnable wakeup = this::wake;
  private final AtomicReference<@Nullable Runnable> readyTask = new AtomicReference<>();
  private final Mailbox readyTasks;

  CompletionQueueHandle(ContextHandle context, long handle, int capacity) {
    super(context, handle);
    this.capacity = capacity;
    this.credits = context.overcommit ? new CompletionCredits(capacity) : null;
    this.gate = guard.newGate();
    this.readyTasks = new Mailbox(context.binding.workers);
  }

  @Override
  public int poll(Completions into) {
    return poll(into, true);
  }

  @Override
  public int pollBrief(Completions into) {
    return poll(into, false);
  }

  private int poll(Completions into, boolean detailed) {
    into.clear();
    do {
      Session session = guard.tryEnter(gate);
      if (session == null) {
        session = context.nonBlocking ? null : guard.enter(gate);
        if (session == null) {
          return pollOutside(into);
        }
      }
      collectAndLeave(session, into, detailed);
    } while (stopFailedQueues() && into.size() == 0);
    return into.size();
  }

  @Override
  public int await(Completions into, Duration timeout) throws InterruptedException {
    into.clear();
    long end = System.nanoTime() + Deadline.nanosOf(timeout);
    while (!Thread.interrupted()) {
      long seen = waiters.count();
      if (pollIfOpen(into) > 0) {
        return into.size();
      }
      if (end - System.nanoTime() <= 0) {
        return 0;
      }
      sleep(seen, end);
    }
    throw new InterruptedException();
  }

  @Override
  public void awaitReady(long timeoutNanos) throws InterruptedException {
    long seen = waiters.count();
    if (timeoutNanos > 0 && !wakeupPending.get()) {
      sleep(seen, System.nanoTime() + Deadline.nanosOf(timeoutNanos));
    }
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    wakeupPending.getAndSet(false);
  }

  @Override
  public void wakeup() {
    if (!wakeupPending.getAndSet(true)) {
      waiters.wakeAll();
    }
  }

  @Override
  public void whenReady(Runnable task) {
    requireOpen("completion queue");
    readyTask.set(Objects.requireNonNull(task, "task"));
    boolean notifies = arm();
    if (isReady()) {
      wake();
    } else if (!notifies) {
      context.binding.workers.later(POLL_INTERVAL, wakeup);
    }
  }

  void wake() {
    waiters.wakeAll();
    Runnable task = readyTask.getAndSet(null);
    if (task != null) {
      try {
        readyTasks.post(task);
      } catch (OutOfMemoryError e) {
        readyTask.compareAndSet(null, task); // Drivers run the wake-up again.
        throw e;
      }
    }
  }

  private int pollIfOpen(Completions into) {
    Session session = guard.enterIfOpen(gate);
    if (session == null) {
      return pollOutside(into);
    }
    collectAndLeave(session, into, true);
    stopFailedQueues(); // Its flush raises the signal.
    return into.size();
  }

  /** Sleeps until the queue is ready, the waiters are woken, or the clock reaches {@code end}. */
  private void sleep(long seen, long end) throws InterruptedException {
    if (waiters.tryLead()) {
      try {
        if (sleepOnDevice(seen, end)) {
          return;
        }
      } finally {
        waiters.stopLeading();
      }
    }
    boolean notifies = arm();
    if (!isReady()) {
      long left = end - System.nanoTime();
      waiters.park(seen, notifies ? left : Math.min(left, POLL_INTERVAL.toNanos()));
    }
  }

  /**
   * Sleeps outside the gate, and polls each time that the descriptor is readable. It holds no
   * session meanwhile. Returns false if the caller has to park instead.
   */
  private boolean sleepOnDevice(long seen, long end) {
    do {
      int descriptor = beginSleep();
      if (descriptor < 0) {
        return descriptor == READY;
      }
      try {
        if (isReady()) {
          return true;
        }
        waiters.sleepOn(descriptor, seen, Math.max(0, end - System.nanoTime()));
      } finally {
        endSleep();
      }
    } while (waiters.count() == seen
        && !isReady()
        && end - System.nanoTime() > 0
        && !Thread.currentThread().isInterrupted());
    return true;
  }

  private int beginSleep() {
    Session session = context.binding.allowsLeaders() ? guard.enterIfOpen(gate) : null;
    if (session == null) {
      return Session.NO_DESCRIPTOR;
    }
    try {
      return isClosed() || !backlog.isEmpty() ? READY : session.beginSleep(handle, wakeup);
    } catch (RuntimeException | LinkageError e) {
      throw Workers.failure("the driver's beginSleep", e);
    } finally {
      gate.leave();
    }
  }

  private void endSleep() {
    // The gates do not close, nor is the queue destroyed, until its leader has stopped.
    Session session = Objects.requireNonNull(guard.enterIfOpen(gate));
    try {
      session.endSleep(handle);
    } catch (RuntimeException | LinkageError e) {
      throw Workers.failure("the driver's endSleep", e);
    } finally {
      gate.leave();
    }
  }

  /** Returns false if no wake-up will come. While the gates are closed, their opening is one. */
  private boolean arm() {
    Session session = guard.enterIfOpen(gate);
    if (session == null) {
      return true;
    }
    try {
      return isClosed() || session.arm(handle, wakeup);
    } catch (RuntimeException | LinkageError e) {
      throw Workers.failure("the driver's arm", e);
    } finally {
      gate.leave();
    }
  }

  private boolean isReady() {
    Session session = guard.enterIfOpen(gate);
    if (session == null) {
      return isClosed() || guard.isLost();
    }
    try {
      if (isClosed() || !backlog.isEmpty() || hasQueuesToStop) {
        return true;
      }
      // A completion that is not reported has still made room, for which a poster may be waiting.
      boolean madeRoom = fetch(session) > 0 && credits != null;
      if (!madeRoom && backlog.isEmpty() && !hasQueuesToStop) {
        return false;
      }
    } catch (RuntimeException | LinkageError e) {
      throw Workers.failure("the driver's poll", e);
    } finally {
      gate.leave();
    }
    wake(); // This thread may have taken the device's event, on which other waiters count.
    return true;
  }

  private void collectAndLeave(Session session, Completions into, boolean detailed) {
    try {
      requireOpen("completion queue");
      if (backlog.isEmpty()) {
        collect(session, into, detailed);
      } else {
        backlog.moveTo(into);
      }
    } finally {
      gate.leave();
    }
  }

  private void collect(Session session, Completions into, boolean detailed) {
    try {
      if (collector.target != into) { // Storing a reference dirties a card that queues would share.
        collector.target = into;
      }
      int asked;
      do {
        asked = Math.min(into.capacity() - into.size(), Requests.MAX_BATCH);
      } while (asked > 0 && session.poll(handle, collector, asked, detailed) == asked);
    } catch (RuntimeException | LinkageError e) {
      // What came before is retired, so it must reach the caller. A lasting fault shows next time.
      if (into.size() == 0) {
        throw Workers.failure("the driver's poll", e);
      }
    }
  }

  /** Answers a poll that did not get through the gate. */
  private int pollOutside(Completions into) {
    requireOpen("completion queue"); // The opening of the gates wakes only queues that are open.
    if (!guard.isLost()) {
      return 0;
    }
    SessionGuard.hold(gate);
    try {
      if (backlog.isEmpty()) {
        throw guard.lost();
      }
      backlog.moveTo(into);
      return into.size();
    } finally {
      gate.leave();
    }
  }

  /**
   * Stops and flushes the queue pairs whose failures were just seen. That needs the control lock.
   */
  private boolean stopFailedQueues() {
    if (!hasQueuesToStop) {
      return false;
    }
    hasQueuesToStop = false;
    try {
      for (QueuePairHandle failed = toStop.peek(); failed != null; failed = toStop.peek()) {
        context.stopQueue(failed::failAsReported);
        toStop.remove(failed);
      }
    } catch (OutOfMemoryError e) {
      hasQueuesToStop = true; // The next poll tries again, and this one keeps what it has taken.
      return false;
    }
    return true;
  }

  /** Moves what the device holds into the backlog. The caller is inside the gate. */
  void drain(Session session) {
    collector.target = null;
    // Other queues may keep adding, but what was there at the start is at most the capacity.
    int left = capacity;
    while (left > 0 && pollIntoBacklog(session) == Requests.MAX_BATCH) {
      left -= Requests.MAX_BATCH;
    }
  }

  /** Moves completions into the backlog until it has some, and returns how many the driver gave. */
  private int fetch(Session session) {
    collector.target = null;
    int total = 0;
    int count;
    do {
      count = pollIntoBacklog(session);
      total += count;
    } while (count == Requests.MAX_BATCH && backlog.isEmpty() && total < capacity);
    return total;
  }

  private int pollIntoBacklog(Session session) {
    backlog.reserve(Math.min(capacity, Requests.MAX_BATCH));
    return session.poll(handle, collector, Requests.MAX_BATCH, true);
  }

  void requireRoom(int entries) {
    if (credits == null && entries > capacity - reserved) {
      throw new IllegalArgumentException(
          "the completion queue could overflow; create it with a capacity of at least "
              + ((long) reserved + entries)
              + ", or use shallower queues: capacity="
              + capacity
              + " inUse="
              + reserved
              + " needed="
              + entries);
    }
  }

  void attach(Child user, Ledger ledger) {
    SessionGuard.inside(List.of(gate), () -> collector.add(ledger));
    ledger.setBookings(credits);
    users.add(user);
    reserved += ledger.depth;
  }

  /** Forgets a flushed ledger. The caller is inside the gate. */
  void detach(Child user, Ledger ledger) {
    collector.remove(ledger);
    users.remove(user);
    reserved -= ledger.depth;
  }

  /** Waits until no thread sleeps on the driver's descriptor; returns false at the deadline. */
  boolean dismissLeader(Deadline deadline) {
    return waiters.dismissLeader(deadline);
  }

  private void closeWaiters() {
    if (!waiters.close(Deadline.after(SessionGuard.STUCK))) {
      throw SessionGuard.stuck();
    }
  }

  @Override
  void lose(String cause) {
    closeWaiters();
  }

  @Override
  void release(@Nullable Session session) {
    List.copyOf(users).forEach(Child::close);
    closeWaiters();
    if (session != null) {
      SessionGuard.inside(
          List.of(gate),
          () ->
              context.binding.releasing(
                  "destroying a completion queue", () -> session.destroyCompletionQueue(handle)));
    }
    guard.retire(gate);
    wake();
  }

  @Override
  Resource describe() {
    return context.resource(Resource.Type.COMPLETION_QUEUE, null, (long) capacity, null);
  }

  /**
   * Takes the driver's completions to their ledgers, and the ledgers' to the caller or the backlog.
   * It is the table rather than has one, which saves a completion one dependent load.
   */
  final class Collector extends LedgerTable implements CompletionSink {
    private @Nullable Completions target;

    @Override
    public void sent(long token) {
      Ledger ledger = find(token);
      if (ledger != null) {
        ledger.succeeded((int) token, this, 0, null, 0, Completions.NO_IMMEDIATE);
      }
    }

    @Override
    public void sentRun(long firstToken, int count) {
      if (!retireAtOnce(firstToken, count)) {
        CompletionSink.super.sentRun(firstToken, count);
      }
    }

    private boolean retireAtOnce(long firstToken, int count) {
      Completions out = target;
      // A ticket that wraps does not carry into the tag, so such tokens are of two ledgers.
      boolean oneLedger = firstToken >>> 32 == (firstToken + count - 1) >>> 32;
      return oneLedger
          && out != null
          && count <= out.capacity() - out.size()
          && find(firstToken) instanceof OrderedLedger ledger
          && ledger.retireOldest((int) firstToken, count, out);
    }

    @Override
    public void received(
        long token, int queuePairNumber, Opcode opcode, int length, long immediate) {
      Ledger ledger = find(token);
      if (ledger != null) {
        ledger.succeeded((int) token, this, queuePairNumber, opcode, length, immediate);
      }
    }

    @Override
    public void failed(long token, int queuePairNumber, Status status) {
      Ledger ledger = find(token);
      if (ledger != null) {
        ledger.failed((int) token, this, queuePairNumber, status);
      }
    }

    void add(long id, Status status, Opcode opcode, int queuePair, int length, long immediate) {
      Completions out = target;
      if (out != null && out.size() < out.capacity()) {
        out.add(id, status, opcode, queuePair, length, immediate, null);
      } else {
        backlog.add(id, status, opcode, queuePair, length, immediate);
      }
    }

    void stop(QueuePairHandle queuePair, Status status) {
      queuePair.reportFailure(status);
      toStop.add(queuePair);
      hasQueuesToStop = true;
    }
  }
}
