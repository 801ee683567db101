package org.hotverbs.channel.internal.connect;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.util.LinkedQueue;

/**
 * Bounds the handshakes under way with each peer, so that thousands of channels which resume at
 * once take turns instead of all running late. A dead peer holds up only its own channels.
 */
final class DialQueues {
  static final int MAX_HANDSHAKES = 64;

  private static final class Peer {
    final LinkedQueue<Turn> waiting = new LinkedQueue<>();
    int handshakes;
  }

  private final Map<InetSocketAddress, Peer> peers = new HashMap<>();

  /** One dialer's place. */
  final class Turn {
    private final InetSocketAddress address;
    private final Task whenGranted;
    private final LinkedQueue.Node<Turn> node = new LinkedQueue.Node<>(this);
    private boolean held;

    Turn(InetSocketAddress address, Task whenGranted) {
      this.address = address;
      this.whenGranted = whenGranted;
    }

    /** Returns whether the dialer may go ahead. If not, its task is scheduled when it may. */
    boolean take() {
      if (!held) {
        Peer peer = peers.computeIfAbsent(address, unknown -> new Peer());
        held = peer.handshakes < MAX_HANDSHAKES;
        if (held) {
          peer.handshakes++;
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
        Peer peer = Objects.requireNonNull(peers.get(address));
        Turn next = peer.waiting.poll();
        if (next != null) {
          next.held = true;
          next.whenGranted.schedule();
        } else if (--peer.handshakes == 0) {
          peers.remove(address);
        }
      }
    }
  }
}
