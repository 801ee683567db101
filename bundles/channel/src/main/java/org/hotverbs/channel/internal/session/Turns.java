package org.hotverbs.channel.internal.session;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.util.LinkedQueue;

/**
 * Bounds the handshakes, or the moves, that are under way with each peer, so that thousands of
 * channels take turns instead of all running late. A dead peer holds up only its own channels.
 */
final class Turns<K> {
  private static final int MAX_AT_ONCE = 64;

  private final class Peer {
    final LinkedQueue<Turn> waiting = new LinkedQueue<>();
    int underWay;
  }

  private final Map<K, Peer> peers = new HashMap<>();

  /** One channel's place. */
  final class Turn {
    private final K name;
    private final Task whenGranted;
    private final LinkedQueue.Node<Turn> node = new LinkedQueue.Node<>(this);
    private boolean held;

    Turn(K name, Task whenGranted) {
      this.name = name;
      this.whenGranted = whenGranted;
    }

    /** Returns whether the channel may go ahead. If not, its task is scheduled when it may. */
    boolean take() {
      if (!held) {
        Peer peer = peers.computeIfAbsent(name, unknown -> new Peer());
        held = peer.underWay < MAX_AT_ONCE;
        if (held) {
          peer.underWay++;
        } else {
          peer.waiting.add(node);
        }
      }
      return held;
    }

    void release() {
      node.remove();
      if (held) {
        held = false;
        Peer peer = Objects.requireNonNull(peers.get(name));
        Turn next = peer.waiting.poll();
        if (next != null) {
          next.held = true;
          next.whenGranted.schedule();
        } else if (--peer.underWay == 0) {
          peers.remove(name);
        }
      }
    }
  }
}
