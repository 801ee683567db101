package org.hotverbs.netty.internal;

import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.channel.Endpoint;

/** A share in an endpoint of an event loop's domain, which stays open until all are released. */
public final class EndpointLease {
  final ProgressTask progress;

  private final Endpoint endpoint;
  private final Runnable giveBack;
  private final AtomicInteger holders = new AtomicInteger(1);

  EndpointLease(Endpoint endpoint, ProgressTask progress, Runnable giveBack) {
    this.endpoint = endpoint;
    this.progress = progress;
    this.giveBack = giveBack;
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  public void release() {
    if (holders.decrementAndGet() == 0) {
      Housekeeping.execute(giveBack);
    }
  }

  /** Adds a holder, unless the last one has gone. */
  boolean retain() {
    return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }
}
