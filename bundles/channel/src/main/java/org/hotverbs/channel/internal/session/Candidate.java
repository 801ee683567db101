package org.hotverbs.channel.internal.session;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.link.LinkAddress;
import org.hotverbs.channel.internal.link.LinkSpec;
import org.hotverbs.channel.internal.link.PathProbe;
import org.hotverbs.channel.internal.link.QueuePairLink;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.upgrade.Route;
import org.hotverbs.channel.internal.upgrade.Upgrade;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.rdma.VerbsEndpoint;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair from its creation until it is used or given up. At the client it probes the path,
 * and says what is known about one that fails. It reports from a task of its own, and is used under
 * the domain's lock.
 */
final class Candidate implements Upgrade.Candidate, QueuePairLink.Events {
  private static final int ROCE_PORT = 4791;
  private static final long MIN_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final String TOO_SLOW = "no answer in time";

  /** A ring is used once its reader has mapped it, so the first probes may have gone over UDP. */
  private static final int MAX_LOOKS_FOR_RING = 8;

  private static final long FIRST_LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private enum Stage {
    CREATING,
    OFFERED,
    PROBING,
    ASKING_WIRE,
    OVER
  }

  final Route route;
  private final Upgrader upgrader;
  private final boolean isClient;
  private final long limitNanos;
  private final Task look;
  private final Task expiry;
  private final Task probe;
  private Stage stage = Stage.CREATING;
  private @Nullable QueuePairLink link;
  private @Nullable VerbsEndpoint peer;
  private @Nullable String failure;
  private boolean probed;
  private int looksForRing;
  private boolean lacksRing;

  Candidate(Upgrader upgrader, Route route, boolean isClient) {
    this.upgrader = upgrader;
    this.route = route;
    this.isClient = isClient;
    DomainLoop loop = upgrader.endpoint.services().loop;
    limitNanos = upgrader.endpoint.options().connectTimeout().toNanos();
    look = new Task(loop, this::look);
    expiry = new Task(loop, this::expire);
    probe = new Task(loop, this::probe);
  }

  /**
   * Has the queue pair made, and runs a task once the device's worker is done with that. At the
   * listener it is connected at once.
   */
  void create(LinkSpec spec, @Nullable QueueEnd client, Runnable done) {
    LinkAddress address = client == null ? null : addressOf(client);
    if (failure != null) {
      done.run();
      return;
    } else if (isClient) {
      expiry.scheduleAfter(limitNanos);
    }
    upgrader
        .endpoint
        .services()
        .ports
        .newLink(
            spec,
            address,
            made -> {
              done.run();
              created(made, client);
            },
            cause -> {
              done.run();
              fail(cause.getMessage());
            });
  }

  QueuePairLink link() {
    return Objects.requireNonNull(link);
  }

  /** Hands the queue pair over. */
  QueuePairLink take() {
    QueuePairLink taken = link();
    end();
    return taken;
  }

  @Override
  public void connect(QueueEnd listener) {
    LinkAddress address = addressOf(listener);
    if (address != null) {
      link().aimAt(listener);
      link().connect(address, this::startProbing);
    }
  }

  @Override
  public void close() {
    if (link != null && stage != Stage.OVER) {
      link.close(() -> {});
    }
    end();
  }

  @Override
  public void packetArrived(ByteBuffer packet, int at, int length) {
    if (isClient) {
      fail("the listener used the link before it was agreed");
    } else if (failure == null) {
      upgrader.firstPacket(this, packet, at, length);
    }
  }

  @Override
  public void changed() {
    if (stage != Stage.OVER) {
      look.schedule();
    }
  }

  void fail(String why) {
    failure = failure == null ? why : failure;
    changed();
  }

  /** Returns what the probes have shown, or null if none were sent. */
  PathProbe.@Nullable Verdict verdict() {
    return link == null || !probed ? null : link.verdict();
  }

  /** Returns whether it got so far that only its packets can be to blame. */
  boolean wasTried() {
    return isClient ? probed : link != null && link.fault() == null;
  }

  /** Returns whether it works, but only over UDP. */
  boolean lacksRing() {
    return lacksRing;
  }

  /** Explains why it was given up. */
  String diagnose(String loss) {
    VerbsEndpoint own = ownParts();
    String finding;
    if (verdict() == PathProbe.Verdict.ONLY_SMALL_PACKETS) {
      finding =
          "small packets cross and those that fill the MTU do not ("
              + loss
              + "); give every hop the same MTU, or set hotverbs.fabric.mtu";
    } else if (verdict() != PathProbe.Verdict.NOTHING
        || !(loss.equals(TOO_SLOW) || link().ranOutOfRetries())) {
      finding = loss;
    } else if (route.here().speaksRoce() && own != null && peer != null) {
      finding =
          "TCP gets through but UDP port "
              + udpPort(peer)
              + " does not"
              + (udpPort(own) == udpPort(peer)
                  ? ""
                  : ", or port " + udpPort(own) + " on the way back")
              + "; check the route and the firewalls";
    } else if (route.here().fabric() == PortAddress.Fabric.LIBFABRIC) {
      finding =
          "TCP gets through but libfabric carries nothing; unless the peer was paused, check the firewalls, or on EFA that the security group allows all traffic from and to itself";
    } else {
      finding = "TCP gets through but the fabric carries nothing; check its cables and partitions";
    }
    return this + ": " + finding;
  }

  @Override
  public String toString() {
    return mtu() == 0 ? route.toString() : route + " at MTU " + mtu();
  }

  private void created(QueuePairLink made, @Nullable QueueEnd client) {
    if (stage == Stage.OVER) {
      made.close(() -> {});
      return;
    }
    link = made;
    made.setOwner(this);
    if (client != null) {
      made.aimAt(client);
    }
    changed();
  }

  /**
   * A peer must not aim this end's packets at any address but that of the port which it has named.
   */
  private @Nullable LinkAddress addressOf(QueueEnd other) {
    try {
      LinkAddress address = LinkAddress.of(other, upgrader.isEncrypted());
      peer = LinkSpec.partsOf(address.packets()).orElse(null);
      if (address.isAt(route.there())) {
        return address;
      }
      fail("the peer's queue pair is not at the address of " + route.there());
    } catch (IllegalArgumentException e) {
      fail(String.valueOf(e.getMessage()));
    }
    return null;
  }

  /** Devices differ in how long they try, and some never stop. */
  private void startProbing() {
    expiry.scheduleAfter(Math.max(MIN_PATIENCE_NANOS, limitNanos / 4));
    probe();
  }

  private void probe() {
    stage = Stage.PROBING;
    probed = true;
    link().probe(mtu());
  }

  private void expire() {
    if (stage == Stage.CREATING) {
      fail("setting it up did not end; is a driver stopped?");
    } else if (stage == Stage.OFFERED && upgrader.isPeerSilent()) {
      expiry.scheduleAfter(limitNanos);
    } else {
      fail(TOO_SLOW);
    }
  }

  private void look() {
    String fault = failure != null || link == null ? failure : link.fault();
    if (fault != null) {
      upgrader.upgrade.failed(this, fault);
    } else if (stage == Stage.CREATING && link != null) {
      stage = Stage.OFFERED;
      upgrader.upgrade.prepared(this, link.end());
    } else if (stage == Stage.PROBING && verdict() == PathProbe.Verdict.EVERYTHING) {
      if (route.usesSoftware() && !route.allowsUdp()) {
        stage = Stage.ASKING_WIRE;
        link().askWire(this::wireIs);
      } else {
        upgrader.probed(this);
      }
    }
  }

  private void wireIs(String wire) {
    if (stage == Stage.OVER) {
      return;
    }
    if (!wire.equals("udp")) {
      upgrader.probed(this);
    } else if (looksForRing < MAX_LOOKS_FOR_RING) {
      expiry.scheduleAfter(limitNanos);
      probe.scheduleAfter(looksForRing == 0 ? 0 : FIRST_LOOK_NANOS << (looksForRing - 1));
      looksForRing++;
    } else {
      lacksRing = true;
      fail(
          "the two processes share no memory, which needs one user at both ends and hotverbs.shm=true");
    }
  }

  private void end() {
    stage = Stage.OVER;
    look.cancel();
    expiry.cancel();
    probe.cancel();
  }

  private @Nullable VerbsEndpoint ownParts() {
    return link == null ? null : LinkSpec.partsOf(link.address()).orElse(null);
  }

  /** Returns the path MTU, or 0 on a fabric that has none to choose. */
  private int mtu() {
    VerbsEndpoint own = ownParts();
    return own == null || peer == null ? 0 : Math.min(own.mtu(), peer.mtu());
  }

  /** Only a software device puts a port in its LID; some NICs report LID 1 on Ethernet. */
  private static int udpPort(VerbsEndpoint end) {
    return end.lid() <= 1 ? ROCE_PORT : end.lid();
  }
}
