package org.hotverbs.netty.internal;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.Subscription;
import org.jspecify.annotations.Nullable;

/**
 * The domain of one event loop, so that loops share no lock, and its endpoints. Only the
 * housekeeping thread uses this.
 */
public final class LoopDomain {
  /** A program that connects once for each request must not start Hotverbs each time. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private static final Map<Key, LoopDomain> OPEN = new HashMap<>();

  /** With no manager, it is for the one that {@link DefaultRdma} opens. */
  private record Key(EventLoop loop, @Nullable Rdma rdma) {}

  private static final class SharedEndpoint {
    final Endpoint endpoint;
    int leases;
    @Nullable Future<?> expiry;

    SharedEndpoint(Endpoint endpoint) {
      this.endpoint = endpoint;
    }
  }

  private final Key key;
  private final Domain domain;
  private final ProgressTask progress;
  private final Subscription managerClosing;
  private final Map<EndpointSettings, SharedEndpoint> endpoints = new HashMap<>();

  /** For how many more connections the budget could hold large messages that are not being read. */
  private long largeReaders;

  private LoopDomain(Key key) {
    this.key = key;
    SpinWindow spin = new SpinWindow(SystemSettings.spinMicros() * 1000L);
    long budget = LoopBudget.bytes();
    largeReaders = LoopBudget.largeReaders(budget);
    Rdma rdma = key.rdma != null ? key.rdma : DefaultRdma.acquire();
    try {
      domain = Domain.open(rdma, budget);
    } catch (RuntimeException e) {
      releaseRdma();
      throw e;
    }
    progress = new ProgressTask(key.loop, domain, spin);
    // The program or the container closes its manager, and with it the domain.
    managerClosing = rdma.whenClosed(progress::stop);
  }

  /** Opens what is needed, on another thread. Any thread may call this. */
  public static CompletableFuture<EndpointLease> lease(EventLoop loop, EndpointSettings settings) {
    return CompletableFuture.supplyAsync(
        () -> {
          Rdma rdma = settings.rdma() != null ? settings.rdma() : DefaultRdma.service();
          return OPEN.computeIfAbsent(new Key(loop, rdma), LoopDomain::new).lease(settings);
        },
        Housekeeping::execute);
  }

  private EndpointLease lease(EndpointSettings wanted) {
    // Beyond that number, a quick reader would queue for memory behind the slow ones.
    EndpointSettings settings = largeReaders > 0 ? wanted : wanted.preferringSmallMessages();
    SharedEndpoint shared;
    try {
      shared = endpoints.computeIfAbsent(settings, this::newEndpoint);
    } catch (RuntimeException e) {
      closeIfUnused();
      throw e;
    }
    if (shared.expiry != null) {
      shared.expiry.cancel(false);
    }
    shared.leases++;
    largeReaders -= settings.invitesLargeMessages() ? 1 : 0;
    return new EndpointLease(shared.endpoint, progress, () -> giveBack(settings, shared));
  }

  private SharedEndpoint newEndpoint(EndpointSettings settings) {
    return new SharedEndpoint(
        domain.createEndpoint(settings.options().executor(Loops.executor(key.loop)).build()));
  }

  private void giveBack(EndpointSettings settings, SharedEndpoint shared) {
    largeReaders += settings.invitesLargeMessages() ? 1 : 0;
    if (--shared.leases == 0) {
      shared.expiry =
          Housekeeping.schedule(
              () -> {
                endpoints.remove(settings);
                shared.endpoint.close();
                closeIfUnused();
              },
              key.loop.isShuttingDown() ? Duration.ZERO : LINGER);
    }
  }

  private void closeIfUnused() {
    if (endpoints.isEmpty()) {
      OPEN.remove(key);
      managerClosing.close();
      progress.stop();
      domain.close();
      releaseRdma();
    }
  }

  private void releaseRdma() {
    if (key.rdma == null) {
      DefaultRdma.release();
    }
  }
}
