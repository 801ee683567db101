package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.hotverbs.manager.Totals;
import org.hotverbs.manager.internal.concurrent.Mailbox;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Subscription;

/** Remembers the latest events, and hands each to every listener without waiting for any. */
public final class EventLog {
  private static final System.Logger LOG = System.getLogger(EventLog.class.getName());
  private static final int KEPT = 1000;
  static final int MAX_BEHIND = 10_000;

  private final Workers workers;
  private final Tally tally = new Tally();
  private final Deque<DeviceEvent> latest = new ArrayDeque<>();
  private final Set<Listener> listeners = new LinkedHashSet<>();

  EventLog(Workers workers) {
    this.workers = workers;
  }

  public synchronized List<DeviceEvent> latest() {
    return List.copyOf(latest);
  }

  public synchronized Subscription subscribe(
      Consumer<? super DeviceEvent> consumer, boolean withHistory) {
    Listener listener = new Listener(Objects.requireNonNull(consumer, "listener"));
    if (withHistory) {
      latest.forEach(listener::offer);
    }
    listeners.add(listener);
    return listener;
  }

  public synchronized Totals totals() {
    return tally.totals();
  }

  synchronized void addSwap(String device, String detail, Duration pause) {
    tally.count(pause);
    add(DeviceEvent.Kind.SWAPPED, device, detail);
  }

  void add(DeviceEvent.Kind kind, String device, String detail) {
    add(kind, device, -1, detail);
  }

  synchronized void add(DeviceEvent.Kind kind, String device, int port, String detail) {
    DeviceEvent event = new DeviceEvent(Instant.now(), kind, device, port, detail);
    LOG.log(Level.DEBUG, "{0} {1}: {2}", device, kind, detail);
    if (latest.size() == KEPT) {
      latest.removeFirst();
    }
    latest.add(event);
    tally.count(kind);
    listeners.forEach(listener -> listener.offer(event));
  }

  private final class Listener implements Subscription {
    private final Consumer<? super DeviceEvent> consumer;
    private final Mailbox mailbox = new Mailbox(workers);
    private volatile boolean closed;
    private boolean dropping;

    Listener(Consumer<? super DeviceEvent> consumer) {
      this.consumer = consumer;
    }

    void offer(DeviceEvent event) {
      boolean behind = mailbox.waiting() >= (dropping ? MAX_BEHIND / 2 : MAX_BEHIND);
      if (!behind) {
        deliver(event);
      } else if (!dropping) {
        deliver(
            new DeviceEvent(
                event.time(),
                DeviceEvent.Kind.EVENTS_DROPPED,
                event.device(),
                -1,
                "the listener is "
                    + MAX_BEHIND
                    + " events behind; later ones are left out until it catches up"));
      }
      dropping = behind;
    }

    private void deliver(DeviceEvent event) {
      mailbox.post(
          () -> {
            if (!closed) {
              consumer.accept(event);
            }
          });
    }

    @Override
    public void close() {
      closed = true;
      synchronized (EventLog.this) {
        listeners.remove(this);
      }
    }
  }
}
