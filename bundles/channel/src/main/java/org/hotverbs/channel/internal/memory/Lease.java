package org.hotverbs.channel.internal.memory;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.link.DeviceRegion;
import org.hotverbs.channel.internal.link.Span;
import org.hotverbs.channel.internal.protocol.Budget;
import org.hotverbs.channel.internal.protocol.Region;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** What one direction of a channel has of its domain's budget. Used under the domain's lock. */
public final class Lease implements Budget {
  private enum State {
    NONE,
    /** In the queue of its account. */
    WAITING,
    /** Has its share, and no buffer yet. */
    GRANTED,
    ALLOCATING,
    /** Has a buffer, which the channel has not come for. */
    READY,
    FAILED,
    HELD
  }

  /** What the channel does not come for within so many sweeps, it no longer wants. */
  private static final int UNCLAIMED_SWEEPS = 2;

  private final MemoryBudget budget;
  private final MemoryBudget.Holder holder;
  private final Account usual;
  private final @Nullable Account forAwaited;
  private final LinkedQueue.Node<Lease> inAccount = new LinkedQueue.Node<>(this);
  private final LinkedQueue.Node<Lease> inSweeps = new LinkedQueue.Node<>(this);
  private State state = State.NONE;
  private Account account;
  private int bytes;
  private @Nullable ByteBuffer buffer;
  private @Nullable RdmaException failure;
  private boolean callerAllocates;
  private int ringBytes;
  private int unclaimedSweeps;
  private long idleSweeps;
  private long sweepsSinceGrant;
  private long lastActivity;

  /** Counts the allocations, so that the result of one that was given up is known as such. */
  private long attempt;

  Lease(
      MemoryBudget budget,
      MemoryBudget.Holder holder,
      Account usual,
      @Nullable Account forAwaited) {
    this.budget = budget;
    this.holder = holder;
    this.usual = usual;
    this.forAwaited = forAwaited;
    account = usual;
  }

  @Override
  public boolean reserveRing(int more) {
    budget.watch(inSweeps);
    boolean reserved = budget.reserveRing(more);
    ringBytes += reserved ? more : 0;
    return reserved;
  }

  @Override
  public void releaseRing(int fewer) {
    budget.releaseRing(fewer);
    ringBytes -= fewer;
  }

  @Override
  public @Nullable Region acquire(int wanted, boolean awaited) {
    boolean jumps = awaited && forAwaited != null && account == usual && state == State.WAITING;
    if (jumps || (state != State.NONE && bytes < wanted)) {
      cancel();
    }
    if (state == State.NONE) {
      ask(wanted, awaited);
    }
    if (state == State.GRANTED && !callerAllocates) {
      allocate();
    } else if (state == State.FAILED && failure != null) {
      RdmaException cause = failure;
      cancel();
      throw new RdmaException(cause.kind(), cause.getMessage(), cause);
    } else if (state == State.READY && buffer != null) {
      Region region = new DeviceRegion(new Span(0, bytes, buffer, buffer));
      buffer = null;
      state = State.HELD;
      return region;
    }
    return null;
  }

  @Override
  public void release(Region region, boolean reusable) {
    cancel();
    ((DeviceRegion) region).close(reusable ? () -> recycle(region.bytes()) : () -> {});
  }

  /** The share for awaited messages serves one message at a time: more might never be read. */
  @Override
  public boolean isContended() {
    return account != usual || !account.waiting.isEmpty() || budget.releasing;
  }

  @Override
  public int mostBytes() {
    return budget.mostBytes;
  }

  @Override
  public boolean isRevocable() {
    return account != usual;
  }

  /**
   * Returns whether nobody waits for the share, and this lease has its part, or could have so many
   * bytes at once as one of at most so many holders.
   */
  public boolean isUncontested(int maxHolders, int wanted) {
    return usual.waiting.isEmpty()
        && (state != State.NONE || (usual.holding.size() < maxHolders && usual.fits(wanted)));
  }

  /** Returns whether the budget is why the channel has no memory. */
  public boolean isWaiting() {
    return state == State.WAITING;
  }

  /** Says whether {@link #acquire} leaves the allocation to {@link #allocateOnThisThread}. */
  public void setCallerAllocates(boolean value) {
    // When the JVM is short, an allocation takes half a second to fail.
    callerAllocates = value && state != State.HELD && !budget.pool.isShort();
  }

  /**
   * Allocates what has been granted, letting go of the lock meanwhile. Returns false if nothing.
   */
  @SuppressWarnings("LockNotBeforeTry")
  public boolean allocateOnThisThread() {
    if (state != State.GRANTED) {
      return false;
    }
    state = State.ALLOCATING;
    long mine = ++attempt;
    int size = bytes;
    ByteBuffer made = null;
    budget.loop.unlock();
    try {
      made = budget.pool.takeOrFree(size);
    } finally {
      budget.loop.lock();
      if (made != null) {
        allocated(mine, made);
      } else if (mine == attempt) {
        cancel();
      }
    }
    return true;
  }

  /** Gives up what has been asked for and not taken. */
  public void cancelUnclaimed() {
    if (state != State.HELD) {
      cancel();
    }
  }

  int bytes() {
    return bytes;
  }

  void granted() {
    hold();
    holder.changed();
  }

  void wakeHolder() {
    holder.changed();
  }

  /** With {@code pressed}, others wait for memory, so what is not in use goes back at once. */
  void sweep(boolean pressed) {
    sweepsSinceGrant++;
    boolean unclaimed = state == State.GRANTED || state == State.READY || state == State.FAILED;
    unclaimedSweeps = unclaimed ? unclaimedSweeps + 1 : 0;
    if (unclaimedSweeps > UNCLAIMED_SWEEPS) {
      cancel();
    }
    long activity = holder.activity();
    idleSweeps = activity == lastActivity ? idleSweeps + 1 : 0;
    lastActivity = activity;
    if (idleSweeps >= MemoryBudget.IDLE_SWEEPS || (pressed && sweepsSinceGrant > 1)) {
      holder.trim();
    }
    if (state == State.HELD
        && isRevocable()
        && !account.waiting.isEmpty()
        && sweepsSinceGrant > 1) {
      holder.revoke();
    }
    if (state == State.NONE && ringBytes == 0) {
      inSweeps.remove();
    }
  }

  private void ask(int wanted, boolean awaited) {
    budget.watch(inSweeps);
    bytes = wanted;
    account = usual;
    boolean taken = account.tryTake(wanted);
    if (!taken && awaited && forAwaited != null) {
      account = forAwaited;
      taken = account.tryTake(wanted);
    }
    if (taken) {
      hold();
      return;
    }
    if (account.waiting.isEmpty()) {
      account.holding.toList().forEach(other -> other.holder.changed());
    }
    account.waiting.add(inAccount);
    state = State.WAITING;
  }

  private void hold() {
    inAccount.remove();
    account.holding.add(inAccount);
    state = State.GRANTED;
    unclaimedSweeps = 0;
    idleSweeps = 0;
    sweepsSinceGrant = 0;
  }

  private void allocate() {
    long mine = ++attempt;
    int size = bytes;
    budget.allocator.submit(
        "cannot allocate memory for a large message",
        () -> budget.pool.takeOrFree(size),
        made -> allocated(mine, made),
        cause -> {
          if (mine != attempt) {
            return;
          }
          budget.shortages.warn(budget, "large messages have to wait: " + cause.getMessage());
          failure = cause;
          state = State.FAILED;
          holder.changed();
        });
    state = State.ALLOCATING;
  }

  private void allocated(long which, ByteBuffer made) {
    if (which == attempt) {
      buffer = made;
      state = State.READY;
      holder.changed();
    } else {
      recycle(made);
    }
  }

  private void recycle(ByteBuffer unused) {
    if (!budget.isClosed()) {
      budget.pool.give(unused);
      budget.keepSweeping();
    }
  }

  private void cancel() {
    State was = state;
    state = State.NONE;
    attempt++;
    failure = null;
    inAccount.remove();
    if (was == State.WAITING) {
      account.serveWaiting();
    } else if (was != State.NONE) {
      account.give(bytes);
    }
    if (buffer != null) {
      recycle(buffer);
      buffer = null;
    }
  }
}
