package org.hotverbs.channel.internal.receive;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Arrivals;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.SharedReceiveContext;
import org.hotverbs.channel.internal.link.DeviceRegion;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.memory.MemoryHandle;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.protocol.Inbox;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Matches many channels' messages to one set of buffers. When the early messages fill their queue,
 * a channel's next one is dropped and its peer paused; the peer still has it, and sends it again.
 */
public final class SharedContext implements SharedReceiveContext {
  /** No room is ever this large, so a buffer with this minimum takes one message. */
  private static final long ONE_MESSAGE = Long.MAX_VALUE;

  /** How long an unpaused peer has to send again before the next one is let go. */
  private static final long UNPAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  public final DomainLoop loop;

  private final ArrivalQueueHandle arrivals;
  private final int maxEarly;
  private final ArrayDeque<Posted> posted = new ArrayDeque<>();
  private final LinkedQueue<Posted> spare = new LinkedQueue<>();
  private final EarlyMessages early = new EarlyMessages();
  private final Set<SharedInbox> members = new LinkedHashSet<>();
  private final LinkedQueue<SharedInbox> paused = new LinkedQueue<>();

  /** Peers are let go one at a time, lest all send again what only a few can place. */
  private @Nullable SharedInbox unpaused;

  private final Task unpauseTimer;
  private int minMultiReceive;
  private volatile boolean closed;

  public SharedContext(ArrivalQueueHandle arrivals, int minMultiReceive, int maxEarly) {
    this.loop = arrivals.loop;
    this.arrivals = arrivals;
    this.minMultiReceive = minMultiReceive;
    this.maxEarly = maxEarly;
    unpauseTimer = new Task(loop, () -> stopWaitingFor(unpaused));
    arrivals.add(this);
  }

  public static int checkedMinimum(int bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("the minimum cannot be negative: bytes=" + bytes);
    }
    return bytes;
  }

  @Override
  public void post(long id, Memory memory, int offset, int length) {
    post(id, memory, offset, length, false);
  }

  @Override
  public void postMulti(long id, Memory memory, int offset, int length) {
    post(id, memory, offset, length, true);
  }

  private void post(long id, Memory memory, int offset, int length, boolean multi) {
    loop.lock();
    try {
      requireOpen();
      DeviceRegion checked = MemoryHandle.checked(loop, memory, offset, length).region;
      checked.bytes(); // Refuses memory that has no buffer.
      Posted buffer = Objects.requireNonNullElseGet(spare.poll(), Posted::new);
      buffer.memory = checked;
      buffer.id = id;
      buffer.next = offset;
      buffer.end = offset + length;
      buffer.minimum = multi ? minMultiReceive : ONE_MESSAGE;
      buffer.retired = false;
      posted.add(buffer);
      drain();
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  @Override
  public boolean cancel(long id) {
    return loop.call(
        () -> {
          Posted buffer = posted.stream().filter(each -> each.id == id).findFirst().orElse(null);
          if (buffer == null || buffer.landing > 0) {
            return false;
          }
          posted.remove(buffer);
          buffer.retired = true;
          report(Arrivals.Kind.CANCELLED, null, buffer, buffer.next, 0, 0);
          return true;
        });
  }

  @Override
  public int minMultiReceive() {
    return loop.call(() -> minMultiReceive);
  }

  @Override
  public void setMinMultiReceive(int bytes) {
    loop.run(() -> minMultiReceive = checkedMinimum(bytes));
  }

  @Override
  public int earlyMessages() {
    return loop.call(early::size);
  }

  @Override
  public void close() {
    loop.run(
        () -> {
          closed = true;
          unpauseTimer.cancel();
          posted.clear();
          List.copyOf(members)
              .forEach(member -> member.channel.failSoon("its shared receive context was closed"));
          for (EarlyMessages.Entry entry = early.first(); entry != null; entry = early.first()) {
            early.remove(entry);
          }
          arrivals.remove(this);
        });
  }

  public boolean isOpen() {
    return !closed;
  }

  public void requireOpen() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the shared receive context was closed");
    }
  }

  public Inbox join(ChannelEnd channel, ChannelProtocol protocol) {
    requireOpen();
    SharedInbox inbox = new SharedInbox(this, channel, protocol);
    members.add(inbox);
    return inbox;
  }

  void leave(SharedInbox inbox) {
    members.remove(inbox);
    inbox.inPaused.remove();
    stopWaitingFor(inbox);
  }

  void discard(SharedInbox inbox) {
    early.removeAll(inbox);
    unpauseNext();
  }

  private void stopWaitingFor(@Nullable SharedInbox inbox) {
    if (unpaused == inbox) {
      unpaused = null;
      unpauseNext();
    }
  }

  boolean take(SharedInbox from, ByteBuffer packet, int record) {
    if (closed) {
      return false;
    }
    boolean taken = true;
    if (from.waiting == 0 && !from.isLanding() && canPlace()) {
      place(from, packet, record);
    } else if (early.size() < maxEarly) {
      early.add(from, packet, record);
    } else {
      paused.add(from.inPaused);
      taken = false;
    }
    if (unpaused == from) {
      unpaused = null;
      if (taken) {
        unpauseNext();
      }
    }
    return taken;
  }

  /** Places the early messages that can be placed now. */
  void drain() {
    EarlyMessages.Entry entry = early.first();
    while (entry != null && canPlace()) {
      EarlyMessages.Entry next = entry.next();
      SharedInbox from = entry.from();
      if (!from.isLanding()) {
        early.remove(entry);
        // A large message stays with its sender, so it ends with the channel.
        from.cut |= Packet.isLarge(entry.record.getInt(0)) && !from.channel.isLive();
        if (!from.cut) {
          place(from, entry.record, 0);
        }
        from.reportEndIfDue();
      }
      entry = next;
    }
    unpauseNext();
  }

  void report(
      Arrivals.Kind kind,
      @Nullable Channel channel,
      @Nullable Posted buffer,
      int offset,
      int length,
      int lost) {
    boolean released = buffer != null && buffer.retired && buffer.landing == 0;
    if (!closed) {
      arrivals.report(
          kind, channel, buffer == null ? 0 : buffer.id, offset, length, lost, released);
    }
    if (buffer != null && released) {
      buffer.memory = null;
      spare.addFirst(buffer.inSpare);
    }
  }

  /** Returns the room in the buffer that takes the next message. */
  int room() {
    Posted buffer = posted.peek();
    return buffer == null ? 0 : buffer.end - buffer.next;
  }

  private boolean canPlace() {
    return !posted.isEmpty() && arrivals.makeRoom();
  }

  private void place(SharedInbox from, ByteBuffer packet, int record) {
    Posted buffer = posted.element();
    int length = packet.getInt(record);
    int at = buffer.next;
    int fitting = Math.min(length, buffer.end - at);
    buffer.next += fitting;
    buffer.landing++;
    if (fitting < length || buffer.end - buffer.next < buffer.minimum) {
      buffer.retired = true;
      posted.remove();
    }
    from.land(packet, record, buffer, at, fitting);
  }

  private void unpauseNext() {
    if (unpaused == null && !paused.isEmpty() && (early.size() <= maxEarly / 2 || canPlace())) {
      unpaused = Objects.requireNonNull(paused.poll());
      unpaused.protocol.receives.unpause();
      unpauseTimer.scheduleAfter(UNPAUSE_NANOS);
    }
  }

  static final class Posted {
    /** Messages that have their place here and have not completed. */
    int landing;

    private final LinkedQueue.Node<Posted> inSpare = new LinkedQueue.Node<>(this);
    private @Nullable DeviceRegion memory;
    private long id;
    private int next;
    private int end;
    private long minimum;
    private boolean retired;

    DeviceRegion memory() {
      return Objects.requireNonNull(memory);
    }
  }
}
