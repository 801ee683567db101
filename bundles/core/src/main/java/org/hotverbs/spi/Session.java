package org.hotverbs.spi;

import java.util.Map;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * One driver's service of one device.
 *
 * <pre>
 * new ─ open() or restore() ─► paused ◄─ pause() / resume() ─► serving
 *             any state ─ detach() ─► gone
 * </pre>
 *
 * <p>Queues, regions and sockets must outlive the session: keep them outside the driver's classes,
 * owned by {@link #resources()}. The manager names them by the {@code long} handles that the driver
 * chose, and goes on using those handles with the session that takes over.
 *
 * <p>Calls of this interface and of {@link ControlPath} come one at a time, while those of {@link
 * DataPath} may run beside them. No call may wait for a peer. A failure is an {@link RdmaException}
 * that names the cause and the fix, and leaves nothing behind.
 */
@ConsumerType
public interface Session extends ControlPath, DataPath {
  /** Opens the device afresh. */
  void open();

  /**
   * Adopts another session's state, changing nothing that the other can see: it may yet carry on.
   * It is called more than once, first as a rehearsal, and the last call counts.
   *
   * @throws RdmaException if it cannot read the snapshot; see {@link Snapshot#payload}
   */
  void restore(Snapshot snapshot);

  /** Starts serving. After a restore, this is the commit. It must be quick, and must not fail. */
  void resume();

  /** Stops the driver's own threads from touching shared state. No other call is in flight. */
  void pause();

  /**
   * Pauses if that can be done without sleeping, and otherwise goes on serving and returns false.
   * The manager tries this first, opening the gates in between, and in the end calls {@link
   * #pause()}.
   */
  default boolean tryPause() {
    pause();
    return true;
  }

  /** Describes the state, changing nothing. For a rehearsal it is called without a pause. */
  Snapshot snapshot();

  /** Ends the driver's threads, and leaves the device and {@link #resources()} as they are. */
  void detach();

  /**
   * Returns the owner of all that the device holds, the same for every session that takes over.
   * Closing it stops all access to registered memory and releases the device. The manager does that
   * after {@link #detach()}, perhaps when the driver is long gone, so it must refer to none of the
   * driver's classes.
   */
  AutoCloseable resources();

  Capabilities capabilities();

  /** Adds to a description what only an open device tells, such as its ports' MTU. */
  default DeviceInfo describe(DeviceInfo discovered) {
    return discovered;
  }

  /** Returns the counters that the driver keeps itself. The kernel's are added by the manager. */
  default Map<String, Long> counters(int port) {
    return Map.of();
  }

  /**
   * Reports the events that are pending, and has {@code wakeup} run once when there are more. The
   * wake-up is quick, and any thread may run it.
   */
  void drainEvents(EventSink sink, Runnable wakeup);
}
