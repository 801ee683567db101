package org.hotverbs.channel.internal.link;

import java.util.Objects;
import org.hotverbs.channel.internal.util.LinkedQueue;

/**
 * Shares a port's packet buffers, its reads or its answers among peers. A peer may hold no more
 * than is still free, so one that is frozen keeps at most half, however many links it has. Used
 * under the domain's lock.
 */
final class FairShare {
  /** What the links to one process hold. */
  static final class Holding {
    private final LinkedQueue<QueuePairLink> waiting = new LinkedQueue<>();
    private final LinkedQueue.Node<Holding> node = new LinkedQueue.Node<>(this);
    int held;
  }

  private final LinkedQueue<Holding> starved = new LinkedQueue<>();
  private int free;

  FairShare(int count) {
    free = count;
  }

  /**
   * Returns whether a link may take one. If not, and it has none whose end would wake it, it is
   * told when it may.
   */
  boolean allows(Holding peer, LinkedQueue.Node<QueuePairLink> link, boolean hasSome) {
    if (peer.held < free && (!hasSome || peer.waiting.isEmpty())) {
      return true;
    }
    if (!hasSome) {
      peer.waiting.add(link);
      starved.add(peer.node);
    }
    return false;
  }

  void take(Holding peer) {
    peer.held++;
    free--;
  }

  /** The link lowers its peer's count itself, since it may close before the device is done. */
  void give() {
    free++;
  }

  /** Wakes links that found no room, in their order and no more than can have some. */
  void feed() {
    int left = free;
    for (int peers = starved.size(); peers > 0 && left > 0; peers--) {
      Holding peer = Objects.requireNonNull(starved.rotate());
      for (int held = peer.held; held < left && !peer.waiting.isEmpty(); held++, left--) {
        Objects.requireNonNull(peer.waiting.poll()).changed();
      }
      if (peer.waiting.isEmpty()) {
        peer.node.remove();
      }
    }
  }
}
