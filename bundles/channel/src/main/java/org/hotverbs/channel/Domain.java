package org.hotverbs.channel;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.hotverbs.channel.internal.DomainHandle;
import org.hotverbs.channel.internal.OpenDomains;
import org.hotverbs.channel.internal.link.Rejections;
import org.hotverbs.channel.internal.session.Totals;
import org.hotverbs.channel.internal.session.Traffic;
import org.hotverbs.rdma.Rdma;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The threads, device buffers and one lock that some endpoints share. Thread-safe. Calls on one
 * domain take turns, so give each busy thread a domain of its own. A domain is closed, and its
 * channels are aborted, when its {@link Rdma} is closed or its bundle stops.
 */
@ProviderType
public interface Domain extends AutoCloseable {
  /** Opens a domain. It opens a device when a channel first needs it. */
  static Domain open(Rdma rdma) {
    return open(rdma, DomainHandle.defaultBudget());
  }

  /**
   * Opens a domain whose channels hold at most so many bytes for their messages, from 1 MiB up. At
   * the budget, senders wait. The default is half of the JVM's largest heap or of its limit on
   * direct memory, whichever is less.
   */
  static Domain open(Rdma rdma, long budgetBytes) {
    return DomainHandle.open(rdma, budgetBytes);
  }

  /** Returns the counts of all channels of this process. */
  static ChannelTotals totals() {
    return Totals.read();
  }

  /** Returns how often a channel of this process has passed a NIC over. */
  static long fallbacks() {
    return Totals.fallbacks();
  }

  /** Returns how often a channel of this process could not be set up. */
  static long connectFailures() {
    return Totals.connectFailures();
  }

  /**
   * Returns how many packets and TLS records of this process's channels have failed their check.
   */
  static long rejectedPackets() {
    return Rejections.total();
  }

  /**
   * Describes the channels of this process that are connecting, open or resuming, oldest first.
   * After them come up to 16 that have failed in the last ten minutes.
   */
  static List<ChannelStatus> channels() {
    return OpenDomains.channels();
  }

  /** Returns the bytes that this process has carried on each wire, by the wire's name. */
  static List<WireTraffic> traffic() {
    OpenDomains.channels(); // Brings the counts of open channels up to date.
    return Traffic.totals();
  }

  Endpoint createEndpoint(ChannelOptions options);

  /** Creates a queue for shared receive contexts. While it is full, their messages wait. */
  ArrivalQueue createArrivalQueue(int capacity);

  /** Allocates zeroed memory for reads and shared receives. */
  Memory allocate(int length);

  /**
   * Takes the bytes between the position and the limit of a writable direct buffer. The warning of
   * {@link Channel#offer(ByteBuffer)} about buffers that are freed explicitly applies.
   *
   * @throws IllegalArgumentException if the buffer belongs to an arena that can be closed
   */
  Memory register(ByteBuffer buffer);

  /**
   * Takes memory by its address, for windows, reads and large sends. <b>Nothing can be checked:</b>
   * the JVM may crash unless the range is valid until {@link Memory#close()} has returned.
   */
  Memory registerUnsafe(long address, int length);

  /**
   * Does the domain's work on this thread, and calls the handlers of channels and listeners that
   * are ready. It never waits, and allocates nothing for a channel's events. If several threads
   * call it, a handler may run on two at once.
   *
   * @return how many handlers it called
   */
  int progress();

  /**
   * As {@link #progress()}, after waiting for an event, a {@link #wakeup()} or the timeout.
   *
   * @throws org.hotverbs.rdma.RdmaException of kind {@code CLOSED} once the domain is closed and
   *     all has been told
   */
  int progress(Duration timeout) throws InterruptedException;

  /** Ends the current or the next wait in {@link #progress(Duration)}. Any thread may call it. */
  void wakeup();

  /**
   * Runs a task once, as soon as {@link #progress()} has a handler to call or the domain is closed.
   * An event loop that sleeps elsewhere calls this first, with a task that wakes it; the domain's
   * own threads then watch the devices. The task must not block, and may run on any thread, also
   * this one. It replaces a task that has not run yet. It may itself call {@link #progress()}, and
   * then this method.
   */
  void whenReady(Runnable task);

  /** Closes all endpoints of this domain, and lets go of the devices. */
  @Override
  void close();
}
