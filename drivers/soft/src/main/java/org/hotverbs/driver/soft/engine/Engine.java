package org.hotverbs.driver.soft.engine;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.hotverbs.driver.soft.roce.CongestionWindows;
import org.hotverbs.driver.soft.roce.Timers;
import org.hotverbs.driver.soft.roce.Transport;
import org.hotverbs.driver.soft.roce.Wakeups;
import org.hotverbs.driver.soft.shm.Attachments;
import org.hotverbs.driver.soft.shm.PeerWatch;
import org.hotverbs.driver.soft.shm.Signals;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.udp.EcnOption;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.PollWaiter;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.DataPath;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * Decides which thread runs the transport: one that posts, polls or waits, if nobody else is, and
 * otherwise the progress thread. Work is done in short steps under one lock.
 *
 * <p>The progress thread sleeps in one of three ways. It watches the socket while nobody else does.
 * It stands by on the {@link Alarm} while a {@link SocketWaiter} does, or has just left. And it
 * naps while {@link Pollers} are steady, which counts as being awake, since nobody has to rouse it.
 *
 * <p>While threads poll briskly and only rings are in use, most steps are brisk ones. Those read no
 * clock, and look at neither the socket nor the timers.
 */
public final class Engine {
  private static final System.Logger LOG = System.getLogger(Engine.class.getName());

  /** How soon the progress thread notices that a pause has ended. */
  private static final long NAP_NANOS = 500_000;

  private static final long GIVE_WAY_NANOS = 10_000;

  /** After traffic it wakes by itself this soon, so that a post need not wake it for its timer. */
  private static final long LINGER_NANOS = 20_000_000;

  private static final long IDLE_NANOS = 60_000_000_000L;
  private static final long JOIN_MILLIS = 5_000;
  private static final long PAUSE_SPIN_NANOS = 100_000;

  /**
   * With so many packets under way, posts wait for the next poll, or until they fill a GSO batch.
   */
  private static final int STREAMING_PACKETS = 2;

  private static final int BATCH_PACKETS = 32;

  /** A step with no more packets is too short to end a poller's streak, so it is not timed. */
  private static final int BRIEF_STEP_PACKETS = 4;

  private static final String RETRYING = "a software device's thread tries again";
  private static final String STOPPED = "a software device has stopped";

  private static final long AWAKE = Long.MIN_VALUE;
  private static final long STANDING_BY = Long.MAX_VALUE;

  public final Transport transport;
  public final Attachments attachments;
  private final DeviceState state;
  private final Holdings buffers;
  private final Transmitter transmitter;
  private final Intake intake;
  private final EcnOption ecn;
  private final Alarm alarm;
  private final PollWaiter sleep;
  private final SocketWaiter waiter = new SocketWaiter();
  private final Thread thread;
  private final Pollers pollers = new Pollers();
  private final StepLock lock = new StepLock();
  private final Runnable logFailure = this::logFailure;

  private volatile boolean serving;
  private volatile boolean detached;
  private volatile long sleepsUntil = AWAKE;
  private volatile @Nullable Throwable failure;
  private long lastTraffic;
  private boolean fallbackLogged;

  /** Whether the progress thread has received in its last step, and not slept since. */
  private boolean busy;

  /**
   * The queue whose next poll can leave the socket alone, as its thread is about to sleep on it.
   */
  private volatile long aboutToSleep;

  public Engine(DeviceState state, String device, BooleanSupplier sharesMemory) {
    this.state = state;
    buffers = Holdings.create();
    try {
      Signals signals = new Signals(state, buffers);
      PeerWatch peers = new PeerWatch(buffers);
      attachments =
          new Attachments(state, signals, peers, sharesMemory, why -> noteFallback(device, why));
      transmitter = new Transmitter(state, buffers, signals, () -> serving);
      transport = transmitter.transport;
      ecn = new EcnOption(state, buffers);
      intake = new Intake(state, transport, attachments, ecn, () -> serving);
      alarm = new Alarm(buffers, peers);
      sleep = new PollWaiter();
      buffers.keep(sleep);
      thread = Threads.daemon("soft-" + device, this::run);
      thread.start();
    } catch (RuntimeException | Error e) {
      buffers.close();
      throw e;
    }
  }

  /** Wakes no fresh thread: on a busy machine that could take the core from the caller mid-swap. */
  public void resume() {
    attachments.watchAnew();
    serving = failure == null && !detached;
    rouse();
  }

  public boolean tryPause() {
    boolean stopped = stopSoon();
    if (stopped) {
      ecn.set(false);
    } else {
      resume();
    }
    return stopped;
  }

  public void pause() {
    stopSoon();
    lock.lock();
    try {
      // Any step in flight has now ended, and later ones see the flag.
      lastTraffic = 0;
      ecn.set(false);
    } finally {
      lock.unlock();
    }
  }

  /** Returns true if no step is in flight, so that none can touch the state any more. */
  private boolean stopSoon() {
    serving = false;
    // A step ends within a packet or two, which is sooner than a sleeping thread would wake.
    long start = System.nanoTime();
    while (lock.isHeld()) {
      if (System.nanoTime() - start > PAUSE_SPIN_NANOS) {
        return false;
      }
      Thread.onSpinWait();
    }
    return true;
  }

  public void detach() {
    pause();
    detached = true;
    sleep.wakeup();
    LockSupport.unpark(thread);
    boolean interrupted = Thread.interrupted();
    try {
      thread.join(JOIN_MILLIS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  public @Nullable String failure() {
    Throwable cause = failure;
    if (cause == null) {
      return null;
    }
    return cause instanceof InternalError
        ? "registered memory could not be accessed; do not shorten a file while it is mapped and registered"
        : "the transport failed: " + cause;
  }

  /** Runs a control-path action between two steps. */
  public <T> T call(Supplier<T> action) {
    lock.lock();
    try {
      if (detached) {
        throw new RdmaException(RdmaException.Kind.CLOSED, "the session is detached");
      }
      try {
        return action.get();
      } finally {
        if (failure == null) {
          transmitter.flush();
        }
        handOver(System.nanoTime());
      }
    } finally {
      leave();
    }
  }

  public void execute(Runnable action) {
    call(
        () -> {
          action.run();
          return this;
        });
  }

  public void arm(long cq, Runnable wakeup) {
    pollers.armed();
    lock.lock();
    try {
      transport.completions.arm(cq, wakeup);
      waiter.otherParks(System.nanoTime());
      if (waiter.isAsleep()) {
        return;
      }
      if (sleepsUntil == STANDING_BY) {
        rouse();
      }
    } finally {
      leave();
    }
    if (sleepsUntil == AWAKE) {
      LockSupport.unpark(thread);
    }
  }

  /** Sends what is owed, and leaves the socket to the caller, unless another thread has it. */
  public int beginSleep(long cq, Runnable wakeup) {
    lock.lock();
    try {
      long now = System.nanoTime();
      if (serving && transport.schedule.hasWork()) {
        transmitter.transmit(now);
      }
      if (!serving || !waiter.begin(cq, now, pollers.areSteady(now), transport.wakeups.fired())) {
        handOver(now);
        return DataPath.NO_DESCRIPTOR;
      }
      pollers.armed();
      transport.completions.arm(cq, wakeup);
      if (transport.schedule.hasWork() || !intake.prepareToSleep()) {
        transport.completions.wake(cq); // The caller is to poll on until all is done.
      }
      if (standBy()) {
        // In a burst the alarm is left running: one vain wake-up at its end is cheaper.
        long earliest = transport.schedule.timers.earliest();
        if (earliest < alarm.time() || (earliest != alarm.time() && !waiter.isInBurst())) {
          alarm.set(earliest, now);
        }
      }
      aboutToSleep = cq;
      return state.socket();
    } catch (RuntimeException | Error e) {
      fail(e);
      return DataPath.NO_DESCRIPTOR;
    } finally {
      leave();
    }
  }

  /** Has the progress thread take the socket, unless the waiter comes back in time. */
  public void endSleep() {
    aboutToSleep = 0;
    lock.lock();
    try {
      long now = System.nanoTime();
      waiter.end(now);
      intake.expectDatagram();
      putOffTakeOver(now);
    } finally {
      leave();
    }
  }

  public void afterPost(long qp) {
    if (isStreaming(qp) || !lock.tryLock()) {
      transport.schedule.doorbells.ring(qp);
      // Only now is it certain that whoever is awake, or has the lock, will see the post.
      if (isStreaming(qp) || !lock.tryLock()) {
        return;
      }
    }
    try {
      if (!serving) {
        transport.schedule.doorbells.ring(qp);
      } else if (sleepsUntil == AWAKE && pollers.takeBriskStep()) {
        briskPostStep(qp);
      } else {
        postStep(qp);
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    } finally {
      leave();
    }
  }

  private void briskPostStep(long qp) {
    long then = pollers.lastSeen();
    long packetsBefore = state.packets();
    transport.schedule.timers.setClockIsStale(true);
    transmitter.transmit(qp, then);
    endBriskStep(packetsBefore);
  }

  private void briskPollStep(long cq) {
    boolean owed = transport.schedule.hasWork();
    if (!owed && !intake.hasRecords()) {
      return;
    }
    long then = pollers.lastSeen();
    long packetsBefore = state.packets();
    transport.schedule.timers.setClockIsStale(true);
    intake.deliverRings(then);
    // As in a full step, the completions come first, and a reply can then carry the ACK.
    if (owed || Ring.isEmpty(cq)) {
      transmitter.transmit(then);
    }
    endBriskStep(packetsBefore);
  }

  private void endBriskStep(long packetsBefore) {
    transport.schedule.timers.setClockIsStale(false);
    if (state.packets() - packetsBefore > BRIEF_STEP_PACKETS) {
      pollers.workedUntil(System.nanoTime());
    }
  }

  /** In a stream, the next poll sends many posts with one system call. The reads are only hints. */
  private boolean isStreaming(long qp) {
    return CongestionWindows.underWay(qp) >= STREAMING_PACKETS
        && CongestionWindows.waiting(qp) != BATCH_PACKETS
        && (sleepsUntil == AWAKE || (sleepsUntil == STANDING_BY && waiter.awayFrom() != 0))
        && pollers.wereSteady();
  }

  private void postStep(long qp) {
    transport.schedule.senders.add(qp);
    long now = System.nanoTime();
    boolean steady = pollers.areSteady(now);
    pollers.setAtWork(steady);
    long packetsBefore = state.packets();
    transmitter.transmit(now);
    if (steady) {
      noteWork(packetsBefore, now);
    }
    pollers.setAtWork(false);
    handOver(now);
  }

  /** Takes a step on behalf of an empty completion queue. */
  public void beforePoll(long cq) {
    if (aboutToSleep == cq) {
      aboutToSleep = 0;
      return;
    } else if (!lock.tryLock()) {
      pollers.polled(System.nanoTime(), false);
      return;
    }
    try {
      if (serving && sleepsUntil == AWAKE && pollers.takeBriskStep()) {
        briskPollStep(cq);
      } else {
        pollStep(cq);
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    } finally {
      leave();
    }
  }

  /** Gives the socket back to a waiter that is busy with what the progress thread has received. */
  public void beforeFruitfulPoll(long cq) {
    if (waiter.awayFrom() != cq
        || sleepsUntil == AWAKE
        || sleepsUntil == STANDING_BY
        || !lock.tryLock()) {
      return;
    }
    try {
      long now = System.nanoTime();
      if (waiter.polled(cq, now)) {
        putOffTakeOver(now);
      }
    } finally {
      leave();
    }
  }

  /** Takes the socket from the progress thread. Returns false if it is awake, and so will look. */
  private boolean standBy() {
    if (sleepsUntil == AWAKE) {
      return false;
    }
    alarm.ignoreSocket();
    sleepsUntil = STANDING_BY;
    return true;
  }

  /** Makes the progress thread stand by until the waiter's grace is over. */
  private void putOffTakeOver(long now) {
    if (!serving || !standBy()) {
      return;
    }
    long due = standByUntil();
    // Putting the alarm off is a system call, so that waits until half of the grace is used.
    if (due < alarm.time() || due - alarm.time() > waiter.graceNanos() / 2) {
      alarm.set(due, now);
    }
  }

  private void pollStep(long cq) {
    long now = System.nanoTime();
    pollers.polled(now, intake.usesOnlyRings(now));
    if (!serving || !intake.isReady()) {
      return;
    }
    pollers.setAtWork(pollers.wereSteady());
    long packetsBefore = state.packets();
    boolean owed = transport.schedule.hasWork();
    boolean received = intake.deliver(now);
    if (waiter.polled(cq, now)) {
      putOffTakeOver(now);
    }
    // A steady poller or a waiter gets its completions first. Its reply, its next poll or
    // its next sleep takes the ACK along.
    if (owed
        || (received
            ? Ring.isEmpty(cq) || !(pollers.areSteady(now) || waiter.isAway(now))
            : transport.schedule.timers.earliest() <= now)) {
      transmitter.transmit(now);
    }
    if (owed || received) {
      noteWork(packetsBefore, now);
    }
    pollers.setAtWork(false);
    handOver(now);
  }

  private void noteWork(long packetsBefore, long start) {
    boolean brief = state.packets() - packetsBefore <= BRIEF_STEP_PACKETS;
    pollers.workedUntil(brief ? start : System.nanoTime());
  }

  /** Wakes the progress thread if it would oversleep, or should stop watching the socket. */
  private void handOver(long now) {
    long until = sleepsUntil;
    if (until == AWAKE || !serving) {
      return;
    }
    long earliest = transport.schedule.timers.earliest();
    if (intake.tookSignal()
        && (until != STANDING_BY || waiter.isAsleep())
        && !intake.prepareToSleep()) {
      rouse();
    } else if (until != STANDING_BY) {
      if (transport.schedule.hasWork() || earliest < until || pollers.areSteady(now)) {
        rouse();
      }
    } else if (transport.schedule.hasWork() && !waiter.isAway(now)) {
      rouse();
    } else if (earliest < alarm.time()) {
      alarm.set(earliest, now);
    }
  }

  private long standByUntil() {
    return Math.min(transport.schedule.timers.earliest(), waiter.takeOverTime());
  }

  private void leave() {
    if (sleepsUntil == AWAKE) {
      // The progress thread falls asleep only under the lock, and looks at the doorbells after
      // that.
      lock.unlock();
    } else {
      lock.unlockAndFence();
      // A post that found the lock taken has left its work to whoever held it.
      if (serving && transport.schedule.doorbells.anyRung()) {
        rouse();
      }
    }
    if (!transport.wakeups.runDue()) {
      // The progress thread tries again.
      rouse();
      LockSupport.unpark(thread);
    }
  }

  private void rouse() {
    if (sleepsUntil != AWAKE) {
      sleepsUntil = AWAKE;
      sleep.wakeup();
    }
  }

  private void run() {
    while (!detached) {
      try {
        boolean allRun = transport.wakeups.runDue();
        long now = System.nanoTime();
        if (!serving) {
          nap(failure == null || !allRun ? NAP_NANOS : IDLE_NANOS);
        } else if (pollers.areAtWork() || pollers.areSteady(now)) {
          nap(pollers.napNanos(now));
        } else {
          serve();
        }
      } catch (Throwable betweenSteps) {
        // The state is whole, so only this thread's sleep or a wake-up has failed.
        sleepsUntil = AWAKE;
        Threads.warn(LOG, RETRYING, betweenSteps);
        Threads.pauseBeforeRetry();
      }
    }
    // No step can start any more, so nothing uses the buffers.
    buffers.close();
  }

  private static void nap(long nanos) {
    LockSupport.parkNanos(nanos);
    // Nobody but detach may stop this thread, and a pending interrupt would make it spin.
    Thread.interrupted();
  }

  private void serve() {
    long nanos = 0;
    lock.lock();
    try {
      if (serving && intake.isReady()) {
        nanos = progressStep();
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    } finally {
      leave();
    }
    if (nanos > 0) {
      sleep.await(alarm.descriptor, nanos);
      sleepsUntil = AWAKE;
    } else if (lock.isWanted()) {
      // The lock is unfair: without this, a stream of packets would keep the control path out.
      LockSupport.parkNanos(GIVE_WAY_NANOS);
    }
  }

  /** Returns how long the thread may sleep unless a packet comes, or {@link #STANDING_BY}. */
  private long progressStep() {
    pollers.endBriskSteps();
    long now = System.nanoTime();
    boolean woke = !busy;
    if (woke) {
      intake.expectDatagram();
    }
    busy = intake.deliver(now);
    if (busy) {
      lastTraffic = now;
    } else if (woke) {
      attachments.reviewNews(); // No packet woke it, so a peer's coming or going may have.
    }
    transmitter.transmit(now);
    long until =
        Math.min(
            transport.schedule.timers.earliest(),
            now + (now - lastTraffic < LINGER_NANOS ? LINGER_NANOS : IDLE_NANOS));
    boolean waiterIsAway = !waiter.isAsleep() && waiter.isAway(now);
    if (until <= now
        || transport.schedule.hasWork()
        || (!waiterIsAway && !intake.prepareToSleep())) {
      return 0;
    }
    busy = false;
    if (waiter.isAsleep() || waiterIsAway) {
      alarm.ignoreSocket();
      alarm.set(standByUntil(), now);
      sleepsUntil = STANDING_BY;
      return STANDING_BY;
    }
    alarm.set(Timers.NEVER, now);
    if (!alarm.watch(state.socket())) {
      until = Math.min(until, now + NAP_NANOS);
    }
    sleepsUntil = until;
    return until - now;
  }

  /** Has the first cause logged, by a thread that holds no lock. The rest are only counted. */
  private void noteFallback(String device, String why) {
    if (!fallbackLogged) {
      fallbackLogged = true;
      transport.wakeups.push(() -> Threads.warn(LOG, device + " " + why, null));
    }
  }

  /** A step broke off half-way, so the state cannot be trusted any more. */
  private void fail(Throwable cause) {
    serving = false;
    failure = cause;
    transport.wakeups.fire(Wakeups.EVENTS);
    transport.wakeups.push(logFailure);
  }

  private void logFailure() {
    Threads.warn(LOG, STOPPED, failure);
  }
}
