package org.hotverbs.channel.internal.receive;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.hotverbs.channel.ArrivalQueue;
import org.hotverbs.channel.Arrivals;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** An arrival queue. */
public final class ArrivalQueueHandle implements ArrivalQueue {
  public final DomainLoop loop;

  private final int capacity;
  private final WaitQueue waiters;
  private final BooleanSupplier hasNews = this::hasNews;
  private final Consumer<ArrivalQueueHandle> whenClosed;
  private final List<SharedContext> contexts = new ArrayList<>();
  private final LinkedQueue<Entry> entries = new LinkedQueue<>();
  private final LinkedQueue<Entry> spare = new LinkedQueue<>();
  private boolean closed;

  public ArrivalQueueHandle(
      DomainLoop loop, int capacity, Consumer<ArrivalQueueHandle> whenClosed) {
    if (capacity < 1) {
      throw new IllegalArgumentException("capacity must be at least 1: capacity=" + capacity);
    }
    this.loop = loop;
    this.whenClosed = whenClosed;
    this.capacity = capacity;
    waiters = WaitQueue.forAnyDevice(loop);
  }

  void add(SharedContext context) {
    requireOpen();
    contexts.add(context);
  }

  void remove(SharedContext context) {
    contexts.remove(context);
  }

  /**
   * Only new messages wait for room. What ends a landing, a buffer or a channel is never held back.
   */
  boolean makeRoom() {
    if (spare.isEmpty()) {
      spare.add(
          new Entry().node); // Now, since a full heap must not stop a placed message's report.
    }
    return entries.size() < capacity;
  }

  void report(
      Arrivals.Kind kind,
      @Nullable Channel channel,
      long id,
      int offset,
      int length,
      int lost,
      boolean released) {
    Entry entry = Objects.requireNonNullElseGet(spare.poll(), Entry::new);
    entry.kind = kind;
    entry.channel = channel;
    entry.id = id;
    entry.offset = offset;
    entry.length = length;
    entry.lost = lost;
    entry.released = released;
    entries.add(entry.node);
    waiters.signal();
  }

  @Override
  public int poll(Arrivals into) {
    loop.lock();
    try {
      if (entries.isEmpty()) {
        loop.pollDevices();
      }
      return moveTo(into);
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  @Override
  public int await(Arrivals into, Duration timeout) throws InterruptedException {
    loop.lock();
    try {
      waiters.await(hasNews, Deadlines.after(timeout));
      return moveTo(into);
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  @Override
  public void close() {
    loop.run(
        () -> {
          closed = true;
          List.copyOf(contexts).forEach(SharedContext::close);
          while (entries.poll() != null) {}
          whenClosed.accept(this);
          waiters.signal();
        });
  }

  private boolean hasNews() {
    return closed || !entries.isEmpty();
  }

  private int moveTo(Arrivals into) {
    into.clear();
    requireOpen();
    while (into.size() < into.capacity() && !entries.isEmpty()) {
      Entry entry = Objects.requireNonNull(entries.poll());
      into.add(
          entry.kind,
          entry.channel,
          entry.id,
          entry.offset,
          entry.length,
          entry.lost,
          entry.released);
      entry.channel = null;
      spare.addFirst(entry.node);
    }
    for (int i = 0; i < contexts.size() && into.size() > 0; i++) {
      contexts.get(i).drain();
    }
    return into.size();
  }

  private void requireOpen() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the arrival queue was closed");
    }
  }

  private static final class Entry {
    final LinkedQueue.Node<Entry> node = new LinkedQueue.Node<>(this);
    Arrivals.Kind kind = Arrivals.Kind.MESSAGE;
    @Nullable Channel channel;
    long id;
    int offset;
    int length;
    int lost;
    boolean released;
  }
}
