package org.hotverbs.channel.internal.connect;

import java.util.function.Consumer;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.device.LinkSpec;
import org.hotverbs.channel.internal.device.PathProbe;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.VerbsEndpoint;
import org.jspecify.annotations.Nullable;

/**
 * A client's link from the end of its handshake until packets have crossed it. If they do not, it
 * says what is known about the path. Used under the domain's lock.
 */
final class Attempt {
  static final int ROCE_PORT = 4791;

  /** Why a link was given up before its device gave up. */
  static final String TOO_SLOW = "no answer in time";

  final Route route;

  private final DeviceLink link;
  private final QueueAddress peerAddress;
  private final @Nullable VerbsEndpoint own;
  private final @Nullable VerbsEndpoint peer;
  private final Task timer;
  private Consumer<String> giveUp = why -> {};
  private long patience;
  private int looks;

  Attempt(DomainLoop loop, Route route, DeviceLink link, QueueAddress peerAddress) {
    this.route = route;
    this.link = link;
    this.peerAddress = peerAddress;
    own = LinkSpec.partsOf(link.address()).orElse(null);
    peer = LinkSpec.partsOf(peerAddress).orElse(null);
    timer = new Task(loop, this::look);
  }

  /**
   * Connects the link. Devices differ in how long they try, and some never stop, so with a positive
   * {@code patienceNanos} a path that shows no sign of working is given up from here.
   */
  void start(boolean probes, long patienceNanos, Runnable connected, Consumer<String> whenTooSlow) {
    patience = patienceNanos;
    giveUp = whenTooSlow;
    link.connect(
        peerAddress,
        () -> {
          if (probes) {
            link.probe(mtu());
          }
          if (patience > 0) {
            timer.scheduleAfter(patience);
          }
          connected.run();
        });
  }

  void end() {
    timer.cancel();
  }

  PathProbe.Verdict verdict() {
    return link.verdict();
  }

  /** Returns the path MTU, or 0 on a fabric that has none to choose. */
  int mtu() {
    return own == null || peer == null ? 0 : Math.min(own.mtu(), peer.mtu());
  }

  /** Returns whether the link was lost because packets went unanswered. */
  boolean wentUnanswered(String loss) {
    return loss.equals(TOO_SLOW) || link.ranOutOfRetries();
  }

  /** Explains the loss of the link. */
  String diagnose(String loss) {
    String finding;
    if (verdict() == PathProbe.Verdict.ONLY_SMALL_PACKETS) {
      finding = "small packets cross and those that fill the MTU do not (" + loss + ")";
    } else if (verdict() != PathProbe.Verdict.NOTHING || !wentUnanswered(loss)) {
      finding = loss;
    } else if (route.here().speaksRoce() && own != null && peer != null) {
      int there = udpPort(peer);
      int here = udpPort(own);
      finding =
          "TCP gets through but UDP port "
              + there
              + " does not"
              + (here == there ? "" : ", or port " + here + " on the way back")
              + "; "
              + adviceOnUdp();
    } else {
      finding = "TCP gets through but the fabric carries nothing; check its cables and partitions";
    }
    return this + ": " + finding;
  }

  private String adviceOnUdp() {
    if (route.isLoopback()) {
      return "if a tunnel or a container's published port leads to the peer, dial its own address";
    }
    return "check the route and the firewalls, and that no address is translated"
        + (route.usesSoftware() ? " (hotverbs.lent.ports sets the UDP ports to open)" : "");
  }

  private void look() {
    PathProbe.Verdict verdict = verdict();
    if (verdict == PathProbe.Verdict.ONLY_SMALL_PACKETS
        || (verdict == PathProbe.Verdict.NOTHING && ++looks > 1)) {
      giveUp.accept(TOO_SLOW);
    } else {
      timer.scheduleAfter(patience);
    }
  }

  /** Only a software device puts a port in its LID; some NICs report LID 1 on Ethernet. */
  private static int udpPort(VerbsEndpoint end) {
    return end.lid() <= 1 ? ROCE_PORT : end.lid();
  }

  @Override
  public String toString() {
    return mtu() == 0 ? route.toString() : route + " at MTU " + mtu();
  }
}
