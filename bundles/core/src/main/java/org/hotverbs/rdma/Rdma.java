package org.hotverbs.rdma;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.hotverbs.rdma.device.DeviceInfo;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The devices of this host. In OSGi it is a service; elsewhere, call {@link #open()}. Thread-safe.
 */
@ProviderType
public interface Rdma extends AutoCloseable {

  /**
   * Starts a device manager with the drivers on the module path or class path. It looks in the
   * class loader of Hotverbs itself and in the thread's context class loader.
   *
   * @throws RdmaException if the manager is missing or cannot call C; the message has the remedy
   */
  static Rdma open() {
    return InstalledProvider.find().open();
  }

  /** Returns the devices that have a driver, sorted by name. */
  List<RdmaDevice> devices();

  /** Returns the devices that have no driver, each with the reason. */
  Map<DeviceInfo, String> unusableDevices();

  /**
   * Returns the device of that name.
   *
   * @throws RdmaException if there is none or it has no driver; the message says why
   */
  RdmaDevice device(String name);

  /**
   * Returns a kernel device with an active port if there is one, and else a software device. A RoCE
   * port with only link-local addresses comes after other active ports. Among equals, it is the
   * first by name. It is never a lent device, which may go at any time.
   */
  RdmaDevice defaultDevice();

  /**
   * Returns the device behind one of this host's IP addresses.
   *
   * @throws RdmaException if no device with a driver has that address
   */
  RdmaDevice deviceFor(InetAddress address);

  /**
   * Has a software device plugged in on one of this host's addresses, until the loan is closed.
   * Loans with the same arguments share one device.
   *
   * @param rocePort whether it must be on UDP port 4791, the only one that a NIC sends to;
   *     otherwise it takes a free port
   * @throws RdmaException if the settings forbid it, or no port is free
   */
  DeviceLoan borrowDevice(InetAddress address, boolean rocePort);

  /** Returns what the operator's settings say about the network at this moment. */
  FabricOptions fabric();

  /**
   * Reports events from now on, in order and one at a time, on a thread that serves no other
   * listener meanwhile. A listener that throws stays subscribed.
   */
  Subscription subscribe(Consumer<? super DeviceEvent> listener);

  /**
   * Runs a task when this object is closed, its OSGi bundle stops or the manager stops. The task
   * runs on the closing thread, while contexts are still open and devices still work; the task that
   * was added last runs first. Closing the subscription cancels the task.
   *
   * @throws RdmaException of the kind {@code CLOSED} if it is too late; the task is not run
   */
  Subscription whenClosed(Runnable task);

  /**
   * Returns the address of the byte at a direct buffer's position. It is valid only while the
   * buffer is reachable and has not been freed.
   */
  long addressOf(ByteBuffer direct);

  /**
   * Returns a buffer over memory that is given by its address. <b>Nothing can be checked:</b> the
   * JVM may crash if the buffer is used while the range is not valid.
   */
  ByteBuffer viewUnsafe(long address, int length);

  /** Closes all that was opened through this object, and stops the manager if it started one. */
  @Override
  void close();
}
