package org.hotverbs.channel.internal.memory;

import org.hotverbs.channel.internal.util.LinkedQueue;

/**
 * A share of a domain's budget, handed out in the order of asking. One request larger than the
 * whole share is let through when nothing else holds any, so that every message can pass.
 */
final class Account {
  final LinkedQueue<Lease> waiting = new LinkedQueue<>();
  final LinkedQueue<Lease> holding = new LinkedQueue<>();

  private final long limit;
  private long used;

  Account(long limit) {
    this.limit = limit;
  }

  boolean tryTake(int bytes) {
    return waiting.isEmpty() && takeIfFits(bytes);
  }

  void give(int bytes) {
    used -= bytes;
    serveWaiting();
  }

  void serveWaiting() {
    for (Lease next = waiting.peek();
        next != null && takeIfFits(next.bytes());
        next = waiting.peek()) {
      next.granted();
    }
  }

  boolean fits(int bytes) {
    return used == 0 || used + bytes <= limit;
  }

  private boolean takeIfFits(int bytes) {
    if (!fits(bytes)) {
      return false;
    }
    used += bytes;
    return true;
  }
}
