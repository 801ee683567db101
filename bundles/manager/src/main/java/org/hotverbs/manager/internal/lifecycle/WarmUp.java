package org.hotverbs.manager.internal.lifecycle;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.manager.internal.handles.DeviceHandle;
import org.hotverbs.manager.internal.handles.Owner;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Threads;

/**
 * Runs traffic through a driver that has just been loaded, on devices that nobody else sees, so
 * that the JVM compiles its code before the application has to run it. The traffic passes real
 * handles, since compiled code is thrown away when it meets a class that it has not seen.
 */
final class WarmUp {
  private static final System.Logger LOG = System.getLogger(WarmUp.class.getName());

  private record Unlisted(DeviceInfo info, String driverName) implements Binding.Supervisor {
    @Override
    public Map<String, Long> counters(int port) {
      return Map.of();
    }

    @Override
    public void queueFailed(String detail) {} // The traffic sees it, and throws.
  }

  private final ManagerContext managerContext;
  private final DriverEntry entry;
  private final List<Attachment> attachments = new ArrayList<>();

  private WarmUp(ManagerContext managerContext, DriverEntry entry) {
    this.managerContext = managerContext;
    this.entry = entry;
  }

  /** A failure is only logged, as it may be the host's, such as a loopback that is down. */
  static void run(ManagerContext managerContext, DriverEntry entry, Duration duration) {
    WarmUp warmUp = new WarmUp(managerContext, entry);
    try {
      List<WarmUpTraffic> traffic = new ArrayList<>();
      for (DeviceInfo device :
          managerContext.call("listing devices", () -> List.copyOf(entry.driver.warmUpDevices()))) {
        traffic.add(warmUp.open(device));
      }
      if (!traffic.isEmpty()) {
        managerContext
            .workers()
            .call(
                "its traffic",
                duration.plus(managerContext.settings().driverTimeout()),
                () -> runInTurn(traffic, Deadline.after(duration)));
      }
    } catch (RdmaException e) {
      Threads.warn(
          LOG, "cannot warm up " + entry + ", so it starts slowly: " + e.getMessage(), null);
    } finally {
      warmUp.attachments.forEach(warmUp::release);
    }
  }

  private WarmUpTraffic open(DeviceInfo device) {
    Sessions.Opened opened = Sessions.open(managerContext, entry, device);
    DeviceInfo described;
    try {
      described =
          managerContext.call("describing a device", () -> opened.session().describe(device));
    } catch (RdmaException e) {
      Sessions.close(managerContext, opened.session(), opened.resources());
      throw e;
    }
    Attachment attachment =
        new Attachment(managerContext, new Unlisted(described, entry.name()), entry, opened);
    attachments.add(attachment);
    DeviceHandle handle = new DeviceHandle(attachment.binding, new Owner("the warm-up"));
    return managerContext.call("connecting queue pairs", () -> new WarmUpTraffic(handle.open()));
  }

  private static boolean runInTurn(List<WarmUpTraffic> traffic, Deadline end)
      throws InterruptedException {
    while (end.remainingNanos() > 0) {
      for (WarmUpTraffic each : traffic) {
        each.burst();
      }
    }
    return true;
  }

  private void release(Attachment attachment) {
    try {
      attachment.release("the warm-up is over");
    } catch (RdmaException stuck) {
      Threads.warn(LOG, "cannot end the warm-up of " + entry + ": " + stuck.getMessage(), null);
    }
  }
}
