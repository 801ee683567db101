package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The ports that a domain has open. Each device has a worker of its own for its driver's slow
 * calls, so that a stopped driver holds up no other device. Used under the domain's lock.
 */
public final class PortContexts {
  private record Request(
      LinkSpec spec,
      @Nullable LinkAddress peer,
      Consumer<QueuePairLink> made,
      Consumer<RdmaException> failed) {}

  /** A device's worker, and how many of its ports are opening, open or closing. */
  private static final class Device {
    final Worker worker;
    int ports;

    Device(Worker worker) {
      this.worker = worker;
    }
  }

  private final DomainLoop loop;
  private final Rdma rdma;
  private final Map<String, Device> devices = new HashMap<>();
  private final List<PortContext> open = new ArrayList<>();
  private final Map<LinkSpec.Port, List<Request>> opening = new HashMap<>();
  private final WaitQueue closers;

  /** A closed port's buffers, so that failing over neither waits for new ones nor piles them up. */
  private @Nullable ByteBuffer spare;

  private boolean closed;

  public PortContexts(DomainLoop loop, Rdma rdma) {
    this.loop = loop;
    this.rdma = rdma;
    closers = WaitQueue.forNoDevice(loop);
  }

  /** Creates a link, connected if the peer's address is given. One of the consumers runs once. */
  public void newLink(
      LinkSpec spec,
      @Nullable LinkAddress peer,
      Consumer<QueuePairLink> made,
      Consumer<RdmaException> failed) {
    // By now the name of a device that was lost may be another's, so that is worth a second try.
    Request again = new Request(spec, peer, made, failed);
    serve(
        new Request(
            spec,
            peer,
            made,
            failure -> {
              if (failure.kind() == RdmaException.Kind.DEVICE_LOST) {
                serve(again);
              } else {
                failed.accept(failure);
              }
            }));
  }

  /** Leaves ports that are down, without waiting for their queue pairs to run out of retries. */
  public void checkPorts() {
    for (PortContext port : List.copyOf(open)) {
      int number = port.address.port();
      if (port.queues.context.device().info().ports().stream()
          .noneMatch(info -> info.number() == number && info.isActive())) {
        port.close("port " + number + " is down");
      }
    }
  }

  /** Closes the ports that no link uses. */
  public void releaseIdle() {
    List.copyOf(open).forEach(PortContext::closeIfUnused);
    spare = null;
  }

  /** Closes all ports, and waits to a deadline until their devices have been let go. */
  public void close(long deadline) {
    closed = true;
    List.copyOf(open).forEach(port -> port.close("the domain was closed"));
    closers.awaitUninterruptibly(devices::isEmpty, deadline);
    spare = null;
  }

  private void serve(Request request) {
    try {
      if (closed) {
        throw new RdmaException(RdmaException.Kind.CLOSED, "the domain was closed");
      }
      for (PortContext port : open) {
        if (port.key.equals(request.spec.port()) && port.hasRoom()) {
          port.newLink(request.spec, request.peer, request.made, request.failed);
          return;
        }
      }
      opening.computeIfAbsent(request.spec.port(), this::startOpening).add(request);
    } catch (RdmaException e) {
      request.failed.accept(e);
    }
  }

  private List<Request> startOpening(LinkSpec.Port key) {
    PortAddress address = key.address();
    Device device = devices.get(address.device());
    if (device == null) {
      device = new Device(new Worker(loop, "channel-" + address.device() + "-setup"));
    }
    Worker worker = device.worker;
    ByteBuffer reused = spare;
    List<Request> requests = new ArrayList<>();
    worker.submitWithMemory(
        "cannot open " + address.device(),
        () -> new PortQueues(rdma.device(address.device()), key, PacketMemory.MAX_SLOTS, reused),
        () -> new PortQueues(rdma.device(address.device()), key, PacketMemory.MIN_SLOTS, null),
        queues -> opened(key, worker, queues, requests),
        failure -> {
          opening.remove(key);
          forget(address);
          requests.forEach(request -> request.failed.accept(failure));
        });
    spare = null;
    device.ports++;
    devices.put(address.device(), device);
    return requests;
  }

  private void opened(LinkSpec.Port key, Worker worker, PortQueues queues, List<Request> requests) {
    PortAddress address = key.address();
    opening.remove(key);
    try {
      if (closed) {
        release(address, worker, queues);
      } else {
        PortContext port = new PortContext(loop, key, worker, queues, this::closing);
        if (!port.isClosed()) {
          open.add(port);
        }
      }
    } catch (OutOfMemoryError e) {
      release(address, worker, queues);
      requests.forEach(
          request -> request.failed.accept(Failures.of("cannot open " + address.device(), e)));
      return;
    }
    requests.forEach(this::serve);
  }

  private void closing(PortContext port) {
    open.remove(port);
    // As a task it comes after those of its channels, which close their links first.
    new Task(loop, () -> release(port.address, port.worker, port.queues)).schedule();
  }

  private void release(PortAddress address, Worker worker, PortQueues queues) {
    worker.release(
        queues::close,
        () -> {
          spare = closed ? null : queues.packets;
          forget(address);
        });
  }

  private void forget(PortAddress address) {
    Device device = devices.get(address.device());
    if (device != null && --device.ports == 0) {
      devices.remove(address.device());
      device.worker.close();
      closers.signal();
    }
  }
}
