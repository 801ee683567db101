package org.hotverbs.channel.internal.protocol;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.hotverbs.channel.internal.receive.OwnInbox;
import org.hotverbs.channel.internal.upgrade.Route;
import org.hotverbs.channel.internal.upgrade.Upgrade;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.QueueEnd;

/**
 * One end of the protocol with a simulated link and budget, which a test moves on by single steps.
 */
final class SimulatedEnd implements Upgrade.Host<SimulatedLink> {
  static final ConnectionParameters LIMITS = new ConnectionParameters(64 << 10, 1 << 20, 1000);

  final ChannelProtocol protocol;
  final OwnInbox inbox;
  final List<String> failures = new ArrayList<>();

  /** Allocations, registrations and stops of links, which a real engine leaves to its workers. */
  final Queue<Runnable> slowWork = new ArrayDeque<>();

  SimulatedSession session;
  Upgrade<SimulatedLink> upgrade;

  /** The queue pair in use, and the last one that was prepared. */
  SimulatedLink link;

  SimulatedLink candidate;

  /** Both ends' queue pairs, by the numbers in their frames. */
  List<SimulatedLink> queuePairs;

  /** Whether queue pairs carry all bytes in their packets. */
  boolean sealed;

  int moves;
  boolean needsStep;
  int regionsHeld;

  private int stopping;
  private final boolean scarce;

  /**
   * With {@code scarce} memory, no ring may grow, and every staging is wanted by others and
   * revocable.
   */
  SimulatedEnd(boolean scarce) {
    this.scarce = scarce;
    protocol =
        new ChannelProtocol(
            LIMITS,
            new SimulatedBudget(),
            made -> new OwnInbox(made, new SimulatedBudget(), failures::add),
            () -> needsStep = true,
            failures::add);
    inbox = (OwnInbox) protocol.inbox;
  }

  /** Starts a session, on TCP. */
  void connect(boolean isClient, List<SimulatedLink> all) {
    if (upgrade != null) {
      upgrade.close();
    }
    queuePairs = all;
    candidate = null;
    session = new SimulatedSession(this);
    upgrade = new Upgrade<>(this, isClient);
    useTcp("a new session");
  }

  InBandAccess tcpReceiver() {
    return upgrade.takesTcpPackets() ? protocol.inBand() : null;
  }

  void packetArrived(SimulatedLink over, ByteBuffer packet) {
    upgrade.passed(over);
    if (over == link) {
      protocol.receive(packet, 0, packet.capacity());
    }
  }

  @Override
  public void tell(Frame frame) {
    session.tell(frame);
  }

  @Override
  public SimulatedLink prepare(Route route, QueueEnd client) {
    SimulatedLink made = new SimulatedLink(this);
    QueueEnd end = new QueueEnd(queuePairs.size(), 0, new byte[0], new byte[0], 0, new byte[0]);
    queuePairs.add(made);
    if (client != null && client.link() >= 0 && client.link() < end.link()) {
      made.peer = queuePairs.get(client.link());
      made.peer.peer = made;
    }
    Upgrade<SimulatedLink> asked = upgrade;
    slowWork.add(() -> asked.prepared(made, end));
    candidate = made;
    return made;
  }

  @Override
  public void use(SimulatedLink next) {
    detach();
    link = next;
    moves++;
    protocol.attach(next, sealed ? null : next, LIMITS.creditBytes());
  }

  @Override
  public void useTcp(String reason) {
    detach();
    protocol.attach(session, null, LIMITS.creditBytes());
  }

  @Override
  public void declined(SimulatedLink declined, String reason) {
    assertTrue(declined.closed);
  }

  void detach() {
    SimulatedLink old = link;
    link = null;
    protocol.detach();
    if (old != null) {
      old.close();
      stopping++;
      slowWork.add(
          () -> {
            old.stop();
            if (--stopping == 0) {
              protocol.linksStopped();
            }
          });
    }
  }

  boolean trySend(ByteBuffer message) {
    if (!protocol.sends.makeRoom(message.remaining(), true)) {
      return false;
    }
    protocol.sends.add(message, message.remaining());
    needsStep = true;
    return true;
  }

  /** Steps only if the protocol has asked for it, so that a forgotten request shows as a hang. */
  void step() {
    for (int steps = 0; needsStep; steps++) {
      assertTrue(steps < 100, "it asks for steps without end, and its thread would never poll");
      needsStep = false;
      protocol.step();
    }
  }

  void finishSlowWork() {
    Runnable job = slowWork.poll();
    if (job != null) {
      job.run();
      needsStep = true;
    }
  }

  /** Memory that knows whether a device may still reach it. */
  static final class SimulatedRegion implements Region {
    private final ByteBuffer bytes;
    boolean released;

    SimulatedRegion(ByteBuffer bytes) {
      this.bytes = bytes;
    }

    @Override
    public ByteBuffer bytes() {
      return bytes;
    }

    @Override
    public ByteBuffer view(int offset, int length) {
      assertFalse(released, "a link used memory that was given up");
      return bytes.duplicate().limit(offset + length).position(offset);
    }

    @Override
    public int length() {
      return bytes.capacity();
    }

    @Override
    public boolean isOpen() {
      return true;
    }
  }

  private final class SimulatedBudget implements Budget {
    private Region ready;
    private boolean asked;

    @Override
    public boolean reserveRing(int bytes) {
      return !scarce;
    }

    @Override
    public void releaseRing(int bytes) {}

    @Override
    public int mostBytes() {
      return 1 << 20;
    }

    @Override
    public Region acquire(int bytes, boolean awaited) {
      Region region = ready;
      ready = null;
      if (region != null && region.bytes().capacity() >= bytes) {
        regionsHeld++;
        return region;
      } else if (!asked) {
        asked = true;
        slowWork.add(
            () -> {
              asked = false;
              ready = new SimulatedRegion(ByteBuffer.allocate(bytes));
            });
      }
      return null;
    }

    @Override
    public void release(Region region, boolean reusable) {
      ((SimulatedRegion) region).released = true;
      regionsHeld--;
    }

    @Override
    public boolean isContended() {
      return scarce;
    }

    @Override
    public boolean isRevocable() {
      return scarce;
    }
  }
}
