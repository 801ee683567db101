package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.hotverbs.channel.internal.receive.OwnInbox;
import org.hotverbs.channel.internal.wire.ConnectionParameters;

/**
 * One end of the protocol with a simulated link and budget, which a test moves on by single steps.
 */
final class SimulatedEnd {
  static final ConnectionParameters LIMITS = new ConnectionParameters(64 << 10, 1 << 20, 1000);

  final ChannelProtocol protocol;
  final OwnInbox inbox;
  final List<String> failures = new ArrayList<>();

  /** Allocations, registrations and stops of links, which a real engine leaves to its workers. */
  final Queue<Runnable> slowWork = new ArrayDeque<>();

  SimulatedLink link;
  boolean needsStep;
  int regionsHeld;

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
            () -> needsStep = true);
    inbox = (OwnInbox) protocol.inbox;
  }

  void attach() {
    link = new SimulatedLink(this);
    protocol.attach(link, LIMITS.creditBytes());
  }

  void detach() {
    SimulatedLink old = link;
    link = null;
    protocol.detach();
    slowWork.add(
        () -> {
          old.stop();
          protocol.linksStopped();
        });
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
    if (needsStep) {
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
