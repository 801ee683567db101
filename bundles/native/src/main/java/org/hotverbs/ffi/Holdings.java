package org.hotverbs.ffi;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * The native things that one open device holds, each with the C function that releases it. Being
 * plain data, they pass from driver to driver by {@link #id()}, and can be released when no driver
 * is left. Closing releases them newest first. Thread-safe.
 */
public final class Holdings implements AutoCloseable {
  private static final int CACHE_LINE = 64;
  private static final CallSite ALIGNED_ALLOC = SharedLibrary.libc().function("aligned_alloc");
  private static final CallSite FREE = SharedLibrary.libc().function("free");
  private static final CallSite CLOSE = SharedLibrary.libc().function("close");
  private static final Map<Long, Holdings> OPEN = new ConcurrentHashMap<>();
  private static final AtomicLong IDS = new AtomicLong();

  private sealed interface Held {
    int release();
  }

  private record Owned(CallSite destructor, long argument, long second) implements Held {
    Owned(CallSite destructor, long argument) {
      this(destructor, argument, 0);
    }

    @Override
    public int release() {
      return (int) destructor.call(argument, second);
    }
  }

  private record Kept(long ticket, AutoCloseable object) implements Held {
    @Override
    public int release() {
      try {
        object.close();
      } catch (Exception e) {
        System.getLogger(Holdings.class.getName())
            .log(System.Logger.Level.WARNING, "closing " + object + " failed", e);
      }
      return 0;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Kept that && ticket == that.ticket;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(ticket);
    }
  }

  private record Watch(int descriptor) implements Held {
    @Override
    public int release() {
      Poller.forget(descriptor);
      return 0;
    }
  }

  private final long id = IDS.incrementAndGet();
  private final Set<Held> held = new LinkedHashSet<>();
  private final Map<Long, Kept> kept = new HashMap<>();
  private final List<Held> beforeClosing = new ArrayList<>();

  private Holdings() {}

  public static Holdings create() {
    Holdings holdings = new Holdings();
    OPEN.put(holdings.id, holdings);
    return holdings;
  }

  /**
   * Returns the open holdings with an id from a snapshot.
   *
   * @throws RdmaException if there are none, in which case the snapshot's addresses are stale
   */
  public static Holdings find(long id) {
    Holdings holdings = OPEN.get(id);
    if (holdings == null) {
      throw new RdmaException(
          RdmaException.Kind.CLOSED,
          "the snapshot's resources are not open in this process: id=" + id);
    }
    return holdings;
  }

  public long id() {
    return id;
  }

  /** Notes that {@code destructor(object)} must be called, and returns the object. */
  public synchronized long hold(CallSite destructor, long object) {
    held.add(new Owned(destructor, object));
    return object;
  }

  /** Calls the destructor now and returns its result, or returns 0 if the object is not held. */
  public int release(CallSite destructor, long object) {
    return release(new Owned(destructor, object));
  }

  /** Notes that {@code destructor(owner, object)} must be called. */
  public synchronized void hold(CallSite destructor, long owner, long object) {
    held.add(new Owned(destructor, owner, object));
  }

  /** As {@link #release(CallSite, long)}, for a destructor with two arguments. */
  public int release(CallSite destructor, long owner, long object) {
    return release(new Owned(destructor, owner, object));
  }

  /** Keeps a Java object whose class is not a driver's, and returns a ticket for it. */
  public synchronized long keep(AutoCloseable object) {
    Kept one = new Kept(IDS.incrementAndGet(), object);
    kept.put(one.ticket(), one);
    held.add(one);
    return one.ticket();
  }

  public synchronized <T> T kept(long ticket, Class<T> type) {
    return type.cast(
        Objects.requireNonNull(kept.get(ticket), "nothing is kept under this ticket").object());
  }

  /** Closes a kept object now. */
  public synchronized void discard(long ticket) {
    Kept one = kept.remove(ticket);
    if (one != null) {
      release(one);
    }
  }

  /** Returns zeroed memory that starts on a cache line and shares none. */
  public long allocate(int bytes) {
    long rounded = ((long) Math.max(bytes, 1) + CACHE_LINE - 1) & -CACHE_LINE;
    long address =
        Errno.checkPointer(
            "allocating " + bytes + " bytes", ALIGNED_ALLOC.create(CACHE_LINE, rounded, 0));
    Raw.clear(address, bytes);
    return hold(FREE, address);
  }

  public void free(long address) {
    release(FREE, address);
  }

  /** Says whether {@link #allocate} gave this address, so that a snapshot's can be trusted. */
  public synchronized boolean isAllocated(long address) {
    return held.contains(new Owned(FREE, address));
  }

  /** Takes over a file descriptor, and returns it. */
  public int holdDescriptor(int descriptor) {
    hold(CLOSE, descriptor);
    return descriptor;
  }

  public void closeDescriptor(int descriptor) {
    release(CLOSE, descriptor);
  }

  /**
   * Makes a descriptor non-blocking and ready for {@link Poller#whenReadable}. Call it after
   * holding whatever owns the descriptor, so that the watch ends first.
   */
  public synchronized void watch(int descriptor) {
    Poller.watch(descriptor);
    held.add(new Watch(descriptor));
  }

  public void unwatch(int descriptor) {
    release(new Watch(descriptor));
  }

  /**
   * Has {@link #close()} call {@code function(argument)} before it releases anything, in the order
   * of these calls. It then does all that on a thread of its own, so the function may change what a
   * library keeps for each thread.
   */
  public synchronized void callBeforeClosing(CallSite function, long argument) {
    beforeClosing.add(new Owned(function, argument));
  }

  @Override
  public synchronized void close() {
    OPEN.remove(id);
    List<Held> calls = new ArrayList<>(held);
    Collections.reverse(calls);
    calls.addAll(0, beforeClosing);
    // Results are ignored: a vanished device answers EIO, yet each call must be made.
    Runnable all = () -> calls.forEach(Held::release);
    if (beforeClosing.isEmpty()) {
      forgetAll();
      all.run();
    } else {
      CompletableFuture<Void> done =
          CompletableFuture.runAsync(all, task -> Threads.daemon("release", task).start());
      forgetAll();
      done.join();
    }
  }

  private void forgetAll() {
    held.clear();
    kept.clear();
    beforeClosing.clear();
  }

  private synchronized int release(Held one) {
    return held.remove(one) ? one.release() : 0;
  }
}
