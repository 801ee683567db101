package org.hotverbs.channel.internal.connect;

import org.hotverbs.channel.internal.device.MemoryBudget;
import org.hotverbs.channel.internal.device.PortContexts;
import org.hotverbs.channel.internal.device.RegistrationCache;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Throttle;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.rdma.Rdma;

/** What the channels of one domain share. All of it is used under the loop's lock. */
public final class DomainServices {
  public final Rdma rdma;
  public final DomainLoop loop;
  public final PortContexts ports;
  public final MemoryBudget budget;
  public final RegistrationCache registrations = new RegistrationCache();

  final Heartbeats heartbeats;
  final DialQueues dials = new DialQueues();
  final Worker resolver;
  final LentDevices lentDevices;
  final RouteHealth routeHealth;
  final NicWatch nicWatch;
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
    lentDevices = new LentDevices(loop, rdma);
    routeHealth = new RouteHealth(loop);
    nicWatch = new NicWatch(loop);
    fallbackWarnings = new Throttle(loop);
    events = new ChannelEvents(loop);
  }

  /** Takes note that a port has gone down. */
  public void portWentDown() {
    ports.checkPorts();
    nicWatch.portWentDown();
  }

  /** Lets go of the devices, waiting for that to a deadline, and lets the threads end. */
  public void close(long deadline) {
    ports.close(deadline);
    lentDevices.close();
    budget.close();
    resolver.close();
    loop.control.close();
  }
}
