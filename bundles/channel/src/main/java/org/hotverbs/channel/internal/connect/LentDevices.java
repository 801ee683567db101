package org.hotverbs.channel.internal.connect;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.GidAddress;
import org.jspecify.annotations.Nullable;

/**
 * The software devices that a domain has borrowed, one on each address at which TCP has reached
 * another host. It keeps them until it closes. Used under the domain's lock.
 */
final class LentDevices {
  /** A refusal stands for so long, so that a thousand channels do not each ask. */
  private static final long REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private record Place(InetAddress address, boolean rocePort) {}

  private static final class Request {
    final Set<Waiter> waiters = new LinkedHashSet<>();
    boolean pending;
    @Nullable DeviceLoan loan;
    @Nullable String refusal;
    long refusedAt;
  }

  /** A handshake goes on without the device if the manager is held up, as by a stuck driver. */
  private final class Waiter {
    private final Request request;
    private final Runnable then;
    private final Task task = new Task(loop, this::resume);

    Waiter(Request request, Runnable then) {
      this.request = request;
      this.then = then;
    }

    void resume() {
      task.cancel();
      request.waiters.remove(this);
      then.run();
    }
  }

  private final DomainLoop loop;
  private final Rdma rdma;
  private final Worker worker;
  private final Map<Place, Request> requests = new HashMap<>();
  private boolean closed;

  LentDevices(DomainLoop loop, Rdma rdma) {
    this.loop = loop;
    this.rdma = rdma;
    worker = new Worker(loop, "channel-loans");
    worker.close(); // Its thread is needed so seldom that it should not stay.
  }

  /**
   * Sees to it that there is a software device at a socket's own address, if the endpoint may have
   * one, and then runs a task. With {@code rocePort}, it first asks for one on UDP port 4791.
   */
  void provide(LocalEndpoint endpoint, ControlSocket socket, boolean rocePort, Runnable then) {
    if (socket.staysOnHost()
        || !endpoint.options().devices().isEmpty()
        || !endpoint.fabric().fallback()) {
      then.run();
      return;
    }
    InetAddress address = socket.local().getAddress();
    long patience = endpoint.options().connectTimeout().toNanos() / 4;
    Runnable onAnyPort = () -> borrow(new Place(address, false), patience, then);
    if (rocePort) {
      borrow(new Place(address, true), patience, onAnyPort);
    } else {
      onAnyPort.run();
    }
  }

  /** Returns false for a device that only others have borrowed, which may go at any time. */
  boolean mayUse(DeviceInfo device) {
    return !device.attributes().containsKey(DeviceInfo.LENT)
        || requests.values().stream()
            .anyMatch(it -> it.loan != null && it.loan.device().equals(device.name()));
  }

  /** Lists one at most: where no port is to be had, the refusal of port 4791 adds nothing. */
  List<String> refusalsAt(InetAddress address) {
    return Stream.of(new Place(address, false), new Place(address, true))
        .map(requests::get)
        .filter(Objects::nonNull)
        .map(request -> request.refusal)
        .filter(Objects::nonNull)
        .limit(1)
        .toList();
  }

  /** Gives the devices back once this thread has let go of the lock. */
  void close() {
    closed = true;
    for (Request request : requests.values()) {
      request.waiters.forEach(waiter -> waiter.task.cancel());
      giveBack(request);
    }
    requests.clear();
  }

  private void borrow(Place place, long patience, Runnable then) {
    if (closed || isServed(place)) {
      then.run();
      return;
    }
    Request request = requests.computeIfAbsent(place, unknown -> new Request());
    if (!request.pending
        && (request.refusal == null || System.nanoTime() - request.refusedAt > REFUSAL_NANOS)) {
      ask(place, request);
    }
    if (request.pending) {
      Waiter waiter = new Waiter(request, then);
      request.waiters.add(waiter);
      waiter.task.scheduleAfter(patience);
    } else {
      then.run();
    }
  }

  private void ask(Place place, Request request) {
    DeviceLoan removed = request.loan;
    try {
      worker.submit(
          "cannot borrow a software device",
          () -> {
            if (removed != null) {
              removed.close();
            }
            return rdma.borrowDevice(place.address, place.rocePort);
          },
          loan -> answered(request, loan, null),
          failure -> answered(request, null, failure.getMessage()));
      request.loan = null;
      request.pending = true;
    } catch (RdmaException e) {
      answered(request, removed, e.getMessage());
    }
  }

  private void answered(Request request, @Nullable DeviceLoan loan, @Nullable String refusal) {
    request.pending = false;
    request.loan = loan;
    request.refusal = refusal;
    request.refusedAt = System.nanoTime();
    if (closed) {
      giveBack(request);
    } else {
      request.waiters.forEach(waiter -> waiter.task.schedule());
    }
  }

  private void giveBack(Request request) {
    if (request.loan != null) {
      loop.afterUnlock(request.loan::close);
    }
  }

  private boolean isServed(Place place) {
    GidAddress wanted = GidAddress.of(place.address);
    return rdma.devices().stream()
        .map(RdmaDevice::info)
        .filter(device -> device.subsystem() == DeviceInfo.Subsystem.SOFTWARE && mayUse(device))
        .filter(device -> !place.rocePort || LocalPorts.isOnRocePort(device))
        .flatMap(device -> device.ports().stream())
        .flatMap(port -> port.gids().stream())
        .anyMatch(gid -> gid.address().equals(wanted));
  }
}
