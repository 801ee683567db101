package org.hotverbs.channel.internal.session;

import java.net.InetSocketAddress;
import org.hotverbs.channel.internal.link.PortContexts;
import org.hotverbs.channel.internal.link.RegistrationCache;
import org.hotverbs.channel.internal.link.Sockets;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.IdleMemory;
import org.hotverbs.channel.internal.loop.Throttle;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.channel.internal.memory.MemoryBudget;
import org.hotverbs.channel.internal.upgrade.RouteHealth;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.Rdma;

/** What the channels of one domain share. All of it is used under the loop's lock. */
public final class DomainServices {
  public final Rdma rdma;
  public final DomainLoop loop;
  public final Sockets sockets;
  public final PortContexts ports;
  public final MemoryBudget budget;
  public final RegistrationCache registrations = new RegistrationCache();

  final Heartbeats heartbeats;
  final Turns<InetSocketAddress> dials = new Turns<>();
  final Turns<Long> upgrades = new Turns<>();
  final Worker resolver;
  final RouteHealth routeHealth = new RouteHealth();
  final Tunnels tunnels = new Tunnels();

  /** The sessions that have begun to look for a better link. */
  final LinkedQueue<Upgrader> deviceWatchers = new LinkedQueue<>();

  final Throttle fallbackWarnings;
  final ChannelEvents events;

  /** How often a channel of this domain has resumed. */
  long resumes;

  public DomainServices(Rdma rdma, DomainLoop loop, long budgetBytes) {
    this.rdma = rdma;
    this.loop = loop;
    ports = new PortContexts(loop, rdma);
    budget = new MemoryBudget(loop, budgetBytes);
    heartbeats = new Heartbeats(loop);
    resolver = new Worker(loop, "channel-resolver");

    fallbackWarnings = new Throttle(loop);
    events = new ChannelEvents(loop);
    sockets = new Sockets(loop);
  }

  /** Starts the thread that serves the sockets. */
  public void start() {
    sockets.start();
    IdleMemory.add(
        loop,
        () -> {
          budget.releaseIdle();
          ports.releaseIdle();
        });
  }

  /** Takes note that a device or a port has come, gone or changed. */
  public void devicesChanged() {
    ports.checkPorts();
    deviceWatchers.toList().forEach(Upgrader::devicesChanged);
  }

  /** Lets go of the devices, waiting for that to a deadline, and lets the threads end. */
  public void close(long deadline) {
    ports.close(deadline);
    IdleMemory.remove(loop);
    sockets.close();
    budget.close();
    resolver.close();
    loop.control.close();
  }
}
